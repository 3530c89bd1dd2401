//! A program's plans, with its paths numbered as `difa_trace` describes.

use super::program::{BASE, DERIVED, FIELDS, Field, LAZY, Method, Program};
use az::StrictAs;
use difa_model::{BlockEnd, BlockInfo, ClassInfo, MethodInfo};
use difa_trace::{
    CallKind, CallSite, ClassPlan, ClassShape, Detail, FieldRef, FieldShape, Message, MethodPlan, Operation, Source,
    Start, Step, marker,
};

const LOADER: u32 = 1;
/// Far lower than the rewriter's, so that cuts fall inside expressions too.
const MOST_PATHS_FROM_JOIN: u32 = 12;
const MAX_STACK: u16 = 32;

pub struct Plans {
    /// They tell the collector of the classes.
    pub messages: Vec<Message>,
    /// By method of the program, with ids that count from the JVM's first.
    pub methods: Vec<MethodPlan>,
}

pub fn plans(program: &Program, detail: Detail) -> Plans {
    let (mut messages, mut linked, mut first_id) = (Vec::new(), Vec::new(), 1);
    for (class, superclass) in [(BASE, "java.lang.Object"), (DERIVED, BASE), (LAZY, "java.lang.Object")] {
        let info = ClassInfo { name: class.into(), superclass: Some(superclass.into()), ..ClassInfo::default() };
        messages.push(Message::Shape(shape(&info)));
        let field = |field: &Field| FieldRef {
            owner: field.owner.into(),
            name: field.name.into(),
            descriptor: descriptor(field),
        };
        let mut plan = ClassPlan { info, id_count: 0, methods: Vec::new(), fields: FIELDS.iter().map(field).collect() };
        for (index, method) in program.methods.iter().enumerate().filter(|(_, method)| method.class == class) {
            let own = add_method(&mut plan, method, detail);
            linked.push((index, MethodPlan { first_id: first_id + own.first_id, ..own.clone() }));
        }
        assert_eq!(plan.check(detail), Ok(()));
        let id_count = plan.id_count;
        messages.push(Message::Class { loader: LOADER, first_id, is_test_code: false, plan: plan.into() });
        first_id += id_count;
    }
    linked.sort_by_key(|&(index, _)| index);
    Plans { messages, methods: linked.into_iter().map(|(_, plan)| plan).collect() }
}

fn descriptor(field: &Field) -> String {
    if field.size == 1 { "I" } else { "J" }.into()
}

fn shape(class: &ClassInfo) -> ClassShape {
    let declared = FIELDS.iter().filter(|field| field.owner == class.name && field.declared_in == class.name);
    let field = |field: &Field| FieldShape {
        name: field.name.into(),
        descriptor: descriptor(field),
        is_static: field.is_static,
    };
    ClassShape {
        loader: LOADER,
        name: class.name.clone(),
        superclass: class.superclass.clone(),
        interfaces: Vec::new(),
        fields: declared.map(field).collect(),
    }
}

fn add_method<'c>(class: &'c mut ClassPlan, method: &Method, detail: Detail) -> &'c MethodPlan {
    let handlers: Vec<_> = method.handlers.iter().map(|handler| handler.start).collect();
    let (mut steps, mut starts) = (Vec::new(), Vec::new());
    let mut id_count = marker::FIRST_HANDLER + handlers.len().strict_as::<u32>();
    if detail > Detail::Calls {
        steps = steps_of(method);
        starts = number_paths(method, &mut steps, &mut id_count);
    }
    let plan = MethodPlan {
        index: class.info.methods.len().strict_as(),
        first_id: class.id_count,
        reports_this: detail >= Detail::Accesses && method.has_this() && !method.signature.starts_with("<init>"),
        max_locals: method.max_locals,
        max_stack: MAX_STACK,
        parameters: method.parameters.clone(),
        variables: method.variables.clone(),
        steps,
        calls: method.calls.iter().map(|call| site_at(detail, call.site.clone())).collect(),
        handlers,
        starts,
    };
    class.id_count += id_count;
    class.info.methods.push(MethodInfo {
        signature: method.signature.clone(),
        access: 0,
        checksum: 0,
        checksum_with_debug_data: 0,
        blocks: blocks_of(method),
    });
    class.methods.push_mut(plan)
}

/// Only flows need the objects of calls, and sources the receivers of those that pass values.
fn site_at(detail: Detail, mut site: CallSite) -> CallSite {
    if detail < Detail::Flows {
        let passes_values = site.arguments.len() > 1 || site.result_size > 0;
        let kept = usize::from(detail == Detail::Receivers && site.kind == CallKind::Virtual && passes_values);
        let reported = site.arguments.iter_mut().skip(kept).filter(|argument| argument.source == Source::Event);
        reported.for_each(|argument| argument.source = Source::None);
        if detail < Detail::Accesses || site.kind != CallKind::Delegation {
            site.result = Source::None;
        }
    }
    site
}

fn blocks_of(method: &Method) -> Vec<BlockInfo> {
    let describe = |steps: std::ops::Range<u32>| {
        let targets: Vec<u16> = method.successors(steps.end - 1).map(StrictAs::strict_as).collect();
        let end = match method.instructions[steps.end as usize - 1].operation {
            Operation::Branch { .. } => BlockEnd::Conditional { taken: targets[0], not_taken: targets[1] },
            Operation::Switch(_) => BlockEnd::Switch(targets),
            _ if targets.is_empty() => BlockEnd::Exit,
            _ => BlockEnd::Jump(targets),
        };
        BlockInfo { offset: steps.start.strict_as(), lines: Vec::new(), end }
    };
    method.blocks().into_iter().map(describe).collect()
}

fn steps_of(method: &Method) -> Vec<Step> {
    let mut steps = Vec::new();
    for (block, range) in (0..).zip(method.blocks()) {
        steps.extend(range.clone().map(|step| {
            let instruction = &method.instructions[step as usize];
            Step {
                operation: instruction.operation.clone(),
                block,
                starts_block: step == range.start,
                line: instruction.line,
                is_cut: instruction.is_cut,
                can_fail: instruction.can_fail,
                paths: 1,
            }
        }));
    }
    steps
}

/// Every jump backward leads to a cut, so one pass from the end counts all paths.
fn number_paths(method: &Method, steps: &mut [Step], next_id: &mut u32) -> Vec<Start> {
    let mut paths_from = vec![0; steps.len()];
    for index in (0..steps.len()).rev() {
        let ahead: u32 = method.successors(index.strict_as()).map(|next| steps[next as usize].paths).sum();
        let step = &mut steps[index];
        paths_from[index] = (ahead + u32::from(step.can_fail)).max(1);
        step.is_cut |= step.starts_block && paths_from[index] > MOST_PATHS_FROM_JOIN;
        step.paths = if step.is_cut { 1 } else { paths_from[index] };
    }
    let arrivals = [0].into_iter().chain(method.handlers.iter().map(|handler| handler.start)).map(|step| (step, false));
    let cuts = (0..).zip(&*steps).filter(|(_, step)| step.is_cut).map(|(step, _)| (step, true));
    let start = |(step, resumes): (u32, bool)| {
        let (first_id, index) = (*next_id, step as usize);
        *next_id += if resumes { paths_from[index] } else { steps[index].paths };
        Start { first_id, step, resumes, stack_depth: method.instructions[index].stack_depth }
    };
    arrivals.chain(cuts).map(start).collect()
}
