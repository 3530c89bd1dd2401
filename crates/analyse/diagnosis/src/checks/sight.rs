//! Where a test's values leave traced code for good: to files, sockets, databases and libraries that we cannot follow.

use crate::checks::callees::{Role, split};
use crate::checks::run::Run;
use difa_model::{Act, Dependence, HandoverKind, Place, UntracedCall};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(crate) struct Exits {
    /// If the test is a run of the program: the statements that print, write outside or exit.
    pub outputs: Vec<u32>,
    /// The slices of the values that leave.
    values: Vec<u32>,
    /// Those of them whose fields may be read too, as a serialiser or a database mapper does.
    objects: Vec<u32>,
}

impl Exits {
    /// `roles` are by callee.
    pub fn find(run: &Run, roles: &[Role], is_whole_run: bool) -> Self {
        let calls = &run.profile.untraced_calls;
        let stubs = statements_where(run, calls.iter().filter(|call| roles[call.callee as usize] == Role::Mocking));
        let holds_stub = run.slices_holding(|statement| stubs[statement as usize]);
        let called_back = sites_of_callbacks(run);
        let role = |call: &UntracedCall| match roles[call.callee as usize] {
            Role::Unknown => {
                let class = split(&run.names.callees[call.callee as usize]).0;
                let is_mock = !run.is_program(call.statement) && stubs[call.statement as usize]
                    || is_of_project(run, class) && run.slices_at(call.statement).all(|it| holds_stub[it as usize]);
                let is_function = called_back[call.statement as usize] && is_of_project(run, class);
                if is_mock || is_function || inherits_from_jdk(run, class) { Role::InSight } else { Role::Unknown }
            }
            role => role,
        };
        let roles: Vec<_> = calls.iter().map(role).collect();
        let with_role =
            |wanted: &'static [Role]| calls.iter().zip(&roles).filter(move |it| wanted.contains(it.1)).map(|it| it.0);

        // A stream leads outside if it came from a call that does, or is the process's own.
        let opens = statements_where(run, with_role(&[Role::Outside, Role::Unknown]));
        let holds_opening =
            run.slices_holding(|it| opens[it as usize] || is_whole_run && reads_standard_stream(run, it));
        let mut exits = Self::default();
        for (call, role) in calls.iter().zip(roles.iter().copied()) {
            let slices = || run.slices_at(call.statement);
            let leads_outside = || slices().any(|slice| holds_opening[slice as usize]);
            match role {
                Role::Unknown | Role::ReflectiveAssertion => exits.objects.extend(slices()),
                Role::Outside | Role::Print if is_whole_run => exits.outputs.push(call.statement),
                Role::Write if is_whole_run && leads_outside() => exits.outputs.push(call.statement),
                // The stream may have been opened before the test began.
                Role::Write | Role::Log if is_whole_run => exits.values.extend(slices()),
                Role::Write | Role::Print if leads_outside() && !reads_standard_stream(run, call.statement) => {
                    exits.values.extend(slices())
                }
                Role::Outside => exits.values.extend(slices()),
                _ => {}
            }
        }
        let leaves = statements_where(run, with_role(&[Role::Unknown, Role::ReflectiveAssertion]));
        for handover in run.profile.course.iter().flat_map(|course| &course.handovers) {
            let has_left = match handover.kind {
                HandoverKind::Returned | HandoverKind::Uncaught => run.is_program(handover.at),
                HandoverKind::Callback => leaves[handover.at as usize],
                HandoverKind::Caught => false,
            };
            exits.objects.extend(has_left.then_some(handover.slice));
        }
        exits.values.extend(answers_to_frameworks(run, &leaves).into_iter().flat_map(|it| run.slices_at(it)));
        exits
    }

    /// By statement. An object takes along what was written to the fields of its class, and the objects in those.
    pub fn out_of_sight(mut self, run: &Run) -> Vec<bool> {
        let (mut classes, mut known) = (FxHashSet::default(), 0);
        while !self.objects.is_empty() {
            let has_left = run.union(self.objects.iter().copied());
            let callees =
                run.statements().filter(|&it| has_left[it as usize]).flat_map(|it| run.callees(it)).map(split);
            classes.extend(callees.filter(|it| it.1 == "<init>").flat_map(|(class, _)| run.lineage(class)));
            if std::mem::replace(&mut known, classes.len()) == classes.len() {
                break;
            }
            let writes_their_field = |&statement: &u32| {
                let class = run.class_of(run.method_of(statement));
                let is_theirs =
                    |act: &Act| matches!(*act, Act::WritesField(it) if classes.contains(run.field(class, it).0));
                run.acts(statement).iter().any(is_theirs)
            };
            self.objects.extend(run.statements().filter(writes_their_field).flat_map(|it| run.slices_at(it)));
        }
        run.union(self.values.into_iter().chain(self.objects))
    }
}

fn statements_where<'c>(run: &Run, calls: impl Iterator<Item = &'c UntracedCall>) -> Vec<bool> {
    let mut is_site = vec![false; run.names.statements.len()];
    calls.for_each(|call| is_site[call.statement as usize] = true);
    is_site
}

/// Where a method that a framework has called returns, or hands one of its arguments to untraced code, as in
/// `model.put(...)`. `leaves` tells the statements that call a framework.
fn answers_to_frameworks(run: &Run, leaves: &[bool]) -> Vec<u32> {
    let mut handlers: FxHashSet<_> = run.statements().map(|it| run.method_of(it)).collect();
    entries(run).for_each(|call| _ = handlers.remove(&run.method_of(call.to)));
    handlers.extend(callbacks(run).filter(|it| leaves[it.from as usize]).map(|it| run.method_of(it.to)));
    let calls_out = statements_where(run, run.profile.untraced_calls.iter());
    let answers = |&statement: &u32| {
        let Some(code) = run.code_of(run.method_of(statement)) else { return false };
        let is_argument = |local: u32| {
            code.outline.locals[local as usize] != "this"
                && !code.outline.parts.iter().any(|part| part.acts.contains(&Act::WritesLocal(local)))
        };
        let acts = run.acts(statement);
        acts.contains(&Act::Returns { has_value: true })
            || calls_out[statement as usize] && matches!(acts.first(), Some(&Act::ReadsLocal(it)) if is_argument(it))
    };
    run.statements().filter(|&it| run.is_program(it) && handlers.contains(&run.method_of(it))).filter(answers).collect()
}

/// By statement: it led to a callback.
fn sites_of_callbacks(run: &Run) -> Vec<bool> {
    let mut is_site = vec![false; run.names.statements.len()];
    callbacks(run).for_each(|edge| is_site[edge.from as usize] = true);
    is_site
}

/// Each leads from a statement to a traced method that none of its calls names, such as the body of a lambda.
fn callbacks<'r>(run: &'r Run) -> impl Iterator<Item = &'r Dependence> {
    entries(run).filter(|edge| {
        let signature = &run.names.methods[run.method_of(edge.to) as usize].signature;
        !run.callees(edge.from).any(|callee| callee.ends_with(signature))
    })
}

fn entries<'r>(run: &'r Run) -> impl Iterator<Item = &'r Dependence> {
    run.profile.dependences.iter().filter(|it| run.names.statements[it.to as usize].place == Place::Entry)
}

/// Whether a class is in the package of one that ran, or in a package near it.
fn is_of_project(run: &Run, class: &str) -> bool {
    fn root(class: &str) -> Vec<&str> {
        class.rsplit_once('.').map_or("", |it| it.0).split('.').take(3).collect()
    }
    let own = root(class);
    run.names.classes.iter().map(|it| root(&it.name)).any(|it| it.starts_with(&own) || own.starts_with(&it))
}

/// An untraced call that names such a class, as `Names.add` does if `Names` extends `ArrayList`, stays in the JDK.
fn inherits_from_jdk(run: &Run, class: &str) -> bool {
    let is_library = |it: &str| it.starts_with("junit.") || it.starts_with("java.") && it != "java.lang.Object";
    run.lineage(class).skip(1).any(is_library)
}

fn reads_standard_stream(run: &Run, statement: u32) -> bool {
    let fields = &run.class_of(run.method_of(statement)).fields;
    let is_stream = |(class, name): &(String, String)| class == "java.lang.System" && name != "in";
    run.acts(statement).iter().any(|act| matches!(*act, Act::ReadsField(it) if is_stream(&fields[it as usize])))
}
