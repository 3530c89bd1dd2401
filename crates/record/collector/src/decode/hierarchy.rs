//! Finds the class that a name means, and the class that declares a field (JVMS 5.4.3.2).

use az::StrictAs;
use difa_trace::{ClassShape, FieldRef};
use rustc_hash::FxHashMap;

/// Far more than any real hierarchy; it stops a cycle in a malformed one.
const MAX_DEPTH: usize = 256;
/// The fields of JDK classes lie past those of any object's own classes, as we may not know how many there are.
const FIRST_LIBRARY_SLOT: u32 = 1 << 24;

#[derive(Default)]
pub struct Hierarchy {
    parents: FxHashMap<u32, u32>,
    classes: Vec<Class>,
    named: FxHashMap<String, Vec<usize>>,
    /// By declaring class (if known), name and descriptor.
    scattered_slots: FxHashMap<(Option<usize>, FieldRef), u32>,
}

struct Class {
    shape: ClassShape,
    is_test_code: bool,
}

pub struct ResolvedField {
    /// In the object's shadow, or among the static fields.
    pub slot: u32,
    pub declaring_class: String,
    pub is_test_code: bool,
}

impl Hierarchy {
    pub fn add_loader(&mut self, loader: u32, parent: u32) {
        self.parents.insert(loader, parent);
    }

    /// A class that is defined again keeps its places.
    pub fn add_class(&mut self, shape: ClassShape) {
        let namesakes = self.named.entry(shape.name.clone()).or_default();
        if !namesakes.iter().any(|&class| self.classes[class].shape.loader == shape.loader) {
            namesakes.push(self.classes.len());
            self.classes.push(Class { shape, is_test_code: false });
        }
    }

    pub fn mark_test_code(&mut self, loader: u32, name: &str) {
        if let Some(class) = self.find(loader, name) {
            self.classes[class].is_test_code = true;
        }
    }

    /// The loader's own class, else its nearest ancestor's, else the newest of that name.
    fn find(&self, loader: u32, name: &str) -> Option<usize> {
        let namesakes = self.named.get(name)?;
        let loaders = std::iter::successors(Some(loader), |loader| self.parents.get(loader).copied());
        let defined_by = |loader| namesakes.iter().find(|&&class| self.classes[class].shape.loader == loader);
        loaders.take(MAX_DEPTH).find_map(defined_by).or(namesakes.last()).copied()
    }

    fn superclasses(&self, class: usize) -> impl Iterator<Item = usize> {
        let superclass = |&class: &usize| {
            let shape = &self.classes[class].shape;
            self.find(shape.loader, shape.superclass.as_ref()?)
        };
        std::iter::successors(Some(class), superclass).take(MAX_DEPTH)
    }

    /// The class and its supertypes, in the order in which fields are looked up.
    fn supertypes(&self, class: usize) -> Vec<usize> {
        let (mut found, mut pending) = (Vec::new(), vec![class]);
        while let Some(class) = pending.pop() {
            if !found.contains(&class) {
                found.push(class);
                let shape = &self.classes[class].shape;
                let names = shape.superclass.iter().chain(shape.interfaces.iter().rev());
                pending.extend(names.filter_map(|name| self.find(shape.loader, name)));
            }
        }
        found
    }

    pub fn is_subtype(&self, loader: u32, class: &str, supertype: &str) -> bool {
        let is_it = |&class: &usize| self.classes[class].shape.name == supertype;
        class == supertype || self.find(loader, class).is_some_and(|class| self.supertypes(class).iter().any(is_it))
    }

    /// The nearest of a class's superclasses that `is_wanted`, as far as they have been loaded.
    pub fn superclass_where(&self, loader: u32, class: &str, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
        let mut names = self.superclasses(self.find(loader, class)?).map(|it| &self.classes[it].shape.superclass);
        names.find_map(|name| name.as_deref().filter(|name| is_wanted(name)))
    }

    /// The first field of a class whose name `is_wanted`, and whether it is static.
    pub fn field_where(&self, loader: u32, class: &str, is_wanted: impl Fn(&str) -> bool) -> Option<(FieldRef, bool)> {
        let supertypes = self.supertypes(self.find(loader, class)?);
        let field = supertypes.iter().flat_map(|&it| &self.classes[it].shape.fields).find(|it| is_wanted(&it.name))?;
        let (owner, name, descriptor) = (class.to_owned(), field.name.clone(), field.descriptor.clone());
        Some((FieldRef { owner, name, descriptor }, field.is_static))
    }

    pub fn resolve(&mut self, loader: u32, field: &FieldRef, is_static: bool) -> ResolvedField {
        let position_in = |class: usize| {
            let mut fields = self.classes[class].shape.fields.iter().filter(|own| own.is_static == is_static);
            Some((class, fields.position(|own| own.name == field.name && own.descriptor == field.descriptor)?))
        };
        let declared =
            self.find(loader, &field.owner).and_then(|owner| self.supertypes(owner).into_iter().find_map(position_in));
        let class = declared.map(|(class, _)| &self.classes[class]);
        let declaring_class = class.map_or(&field.owner, |class| &class.shape.name).clone();
        let is_test_code = class.is_some_and(|class| class.is_test_code);
        let is_library = |class: usize| self.classes[class].shape.loader == 0;
        let slot = match declared {
            Some((class, position)) if !is_static && !is_library(class) => {
                let ancestors = self.superclasses(class).skip(1).filter(|&class| !is_library(class));
                let inherited =
                    ancestors.flat_map(|class| &self.classes[class].shape.fields).filter(|own| !own.is_static);
                (inherited.count() + position).strict_as()
            }
            _ => {
                let key =
                    (declared.map(|(class, _)| class), FieldRef { owner: declaring_class.clone(), ..field.clone() });
                let next = self.scattered_slots.len().strict_as();
                *self.scattered_slots.entry(key).or_insert(next) + if is_static { 0 } else { FIRST_LIBRARY_SLOT }
            }
        };
        ResolvedField { slot, declaring_class, is_test_code }
    }
}
