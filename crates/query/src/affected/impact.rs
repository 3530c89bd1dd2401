//! What the changes reach in one JVM.
//!
//! A static initialiser runs once, before some test or during it, but every later user of the class sees its work. So an
//! initialiser that ran an affected method makes its class *suspect*, with the static fields that it could have altered.
//! A method that refers to something suspect is affected in turn, and may have run in another initialiser.

use super::build::{Build, References};
use super::changes::{Changes, INITIALIZER};
use difa_model::{Checksum, Setup, SetupKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Impact<'a> {
    build: &'a Build,
    changes: &'a FxHashMap<Checksum, Changes>,
    /// By class: why, in words that follow "uses".
    suspect_classes: FxHashMap<String, String>,
    /// By the owner that code may name, and the field.
    suspect_statics: FxHashMap<(String, String), String>,
}

impl<'a> Impact<'a> {
    /// For a JVM that ran the `classes` and the `setups`.
    pub fn new(
        build: &'a Build,
        changes: &'a FxHashMap<Checksum, Changes>,
        classes: &[(&str, Checksum)],
        setups: &[&Setup],
    ) -> Self {
        let mut impact =
            Self { build, changes, suspect_classes: FxHashMap::default(), suspect_statics: FxHashMap::default() };
        for (class, checksum) in classes {
            if let Some(change) = changes.get(checksum).and_then(|changes| changes.of_class.as_ref()) {
                impact.suspect(class, &format!("{class}, which {change}"));
                impact.suspect_statics_of(class, &[(class, INITIALIZER)]);
            }
        }
        let initializers: Vec<_> = setups.iter().filter(|setup| setup.kind == SetupKind::StaticInitializer).collect();
        let mut unaffected = initializers.clone();
        while let Some((position, reason)) =
            unaffected.iter().enumerate().find_map(|(position, setup)| Some((position, impact.of_setup(setup)?)))
        {
            let class = &unaffected.remove(position).scope;
            impact.suspect(class, &format!("{class}, whose static initialiser {reason}"));
            let ran = initializers.iter().filter(|setup| setup.scope == *class).flat_map(|setup| &setup.methods);
            let ran: Vec<_> = ran.map(|(class, _, signature)| (class.as_str(), signature.as_str())).collect();
            impact.suspect_statics_of(class, &ran);
        }
        impact
    }

    pub fn has_changed(&self, checksum: Checksum, signature: &str) -> bool {
        self.changes.get(&checksum).is_some_and(|changes| changes.methods.contains(signature))
    }

    /// Why a user of the class is affected.
    pub fn of_class(&self, class: &str) -> Option<String> {
        self.suspect_classes.get(class).map(|why| format!("uses {why}"))
    }

    /// Why a method that is itself unchanged may behave differently.
    pub fn of_surroundings(&self, class: &str, signature: &str) -> Option<String> {
        if self.suspect_classes.is_empty() {
            return None;
        }
        let through = |references: &References| {
            let field = || references.statics.iter().find_map(|field| self.suspect_statics.get(field));
            references
                .classes
                .iter()
                .find_map(|class| self.of_class(class))
                .or_else(|| Some(format!("uses {}", field()?)))
        };
        self.of_class(class).or_else(|| self.build.references(class, signature).find_map(through))
    }

    pub fn of_setup(&self, setup: &Setup) -> Option<String> {
        let changed = setup.methods.iter().find(|(_, checksum, signature)| self.has_changed(*checksum, signature));
        (changed.map(|(class, _, signature)| ran_changed(class, signature)))
            .or_else(|| setup.methods.iter().find_map(|(class, _, signature)| self.of_surroundings(class, signature)))
    }

    /// A subtype is initialised after its superclass, and inherits its members.
    fn suspect(&mut self, class: &str, why: &str) {
        for subtype in self.build.descendants(class) {
            let why = if subtype == class { why.to_owned() } else { format!("{subtype}, a subtype of {why}") };
            self.suspect_classes.entry(subtype.to_owned()).or_insert(why);
        }
    }

    /// An initialiser may fill another class's registry, by the methods that it `ran` or by others that it calls now.
    fn suspect_statics_of(&mut self, initialized: &str, ran: &[(&str, &str)]) {
        let build = self.build;
        let mut seen: FxHashSet<_> = ran.iter().copied().collect();
        let mut pending = ran.to_vec();
        while let Some((class, signature)) = pending.pop() {
            if signature == INITIALIZER && class != initialized {
                continue;
            }
            for references in build.references(class, signature) {
                for (owner, field) in &references.altered_statics {
                    let why = format!("{owner}.{field}, which the static initialiser of {initialized} may alter");
                    let declares = |class: &&str| {
                        build.named(class).iter().any(|class| class.info.fields.iter().any(|it| it.name == *field))
                    };
                    for owner in build.ancestry(owner).into_iter().filter(declares).flat_map(|it| build.descendants(it))
                    {
                        self.suspect_statics.entry((owner.to_owned(), field.clone())).or_insert_with(|| why.clone());
                    }
                }
                for (owner, signature) in &references.calls {
                    let callees = build.ancestry(owner).into_iter().map(|owner| (owner, signature.as_str()));
                    pending.extend(callees.filter(|&callee| seen.insert(callee)));
                }
            }
        }
    }
}

pub fn ran_changed(class: &str, signature: &str) -> String {
    format!("ran {class}.{signature}, which has changed")
}
