//! The classes of one JVM, and what each event id means. Methods and paths are prepared when they first run.

use crate::decode::analyses::{Analyses, MemoPolicy};
use crate::decode::classes::{Class, Method, MethodKind};
use crate::decode::compile;
use crate::decode::hierarchy::Hierarchy;
use crate::decode::liveness::Liveness;
use crate::decode::path::{End, Path, TargetCode, register};
use crate::decode::reflection::Reflection;
use crate::decode::segments::{self, HotPath, Segment};
use crate::decode::symbols::Symbols;
use crate::ids::Ids;
use az::StrictAs;
use difa_model::{ClassInfo, MethodInfo, Place};
use difa_trace::{ClassPlan, MethodPlan, marker};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Unknown,
    Path(u32),
    Enter,
    Unwind,
    Return,
    Delegation,
    Handler(u32),
}

#[derive(Clone, Copy)]
pub struct Event {
    pub method: u32,
    pub meaning: Meaning,
    pub control_step: ControlStep,
    /// An index into the hot paths, or [`NOT_HOT`].
    pub hot: u32,
}

/// What an event does if only control flow is collected, where that is simple.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ControlStep {
    NeedsReplay,
    Enter,
    GoOn,
    Delegate,
    Return,
}

pub const NOT_HOT: u32 = u32::MAX;

const UNKNOWN: Event =
    Event { method: 0, meaning: Meaning::Unknown, control_step: ControlStep::NeedsReplay, hot: NOT_HOT };

pub struct Program {
    pub analyses: Analyses,
    pub memo_policy: MemoPolicy,
    pub hierarchy: Hierarchy,
    pub symbols: Symbols,
    pub reflection: Reflection,
    pub classes: Vec<Class>,
    pub methods: Vec<Method>,
    pub paths: Vec<Path>,
    pub hot_paths: Vec<HotPath>,
    pub segments: Vec<Segment>,
    class_from_id: BTreeMap<u32, u32>,
    /// By name: the newest traced class, and its index in `classes` if it has any code.
    class_named: FxHashMap<String, (Arc<ClassInfo>, Option<u32>)>,
    /// By id: an index into `events`. Most ids are paths that never run.
    event_of_id: Vec<u32>,
    events: Vec<Event>,
    failed_paths: FxHashMap<(u32, bool), u32>,
}

impl Program {
    pub fn new(analyses: Analyses) -> Self {
        Self {
            analyses,
            memo_policy: MemoPolicy::USUAL,
            hierarchy: Hierarchy::default(),
            symbols: Symbols::default(),
            reflection: Reflection::default(),
            classes: Vec::new(),
            methods: Vec::new(),
            paths: Vec::new(),
            hot_paths: Vec::new(),
            segments: Vec::new(),
            class_from_id: BTreeMap::new(),
            class_named: FxHashMap::default(),
            event_of_id: Vec::new(),
            events: vec![UNKNOWN],
            failed_paths: FxHashMap::default(),
        }
    }

    pub fn add_class(&mut self, loader: u32, first_id: u32, is_test_code: bool, plan: ClassPlan) {
        if is_test_code {
            self.hierarchy.mark_test_code(loader, &plan.info.name);
        }
        let has_code =
            !plan.methods.is_empty() && first_id.saturating_add(plan.id_count) <= difa_trace::event::ID_LIMIT;
        let info = Arc::new(plan.info);
        self.reflection.add_class(&info.name);
        self.class_named.insert(info.name.clone(), (info.clone(), has_code.then_some(self.classes.next_id())));
        if !has_code {
            return;
        }
        self.event_of_id.resize(self.event_of_id.len().max((first_id + plan.id_count) as usize), 0);
        self.class_from_id.insert(first_id, self.classes.next_id());
        self.classes.push(Class {
            info,
            loader,
            is_test_code,
            resolved_fields: vec![None; plan.fields.len()],
            fields: plan.fields,
            methods: vec![None; plan.methods.len()],
            plans: plan.methods,
        });
    }

    #[inline]
    pub fn event(&mut self, id: u32) -> Event {
        match self.event_of_id.get(id as usize) {
            Some(0) => self.learn_event(id),
            Some(&index) => self.events[index as usize],
            None => UNKNOWN,
        }
    }

    #[cold]
    fn learn_event(&mut self, id: u32) -> Event {
        let Some(method) = self.method_with_id(id) else { return UNKNOWN };
        let meaning = match id - self.methods[method as usize].first_id {
            marker::ENTER => Meaning::Enter,
            marker::UNWIND => Meaning::Unwind,
            marker::RETURN => Meaning::Return,
            marker::DELEGATION => Meaning::Delegation,
            own_id => match self.plan(method).handlers.get((own_id - marker::FIRST_HANDLER) as usize) {
                Some(&step) => Meaning::Handler(step),
                None => self.add_path(method, own_id, None).map_or(Meaning::Unknown, Meaning::Path),
            },
        };
        let event = Event { method, meaning, control_step: self.control_step(method, meaning), hot: NOT_HOT };
        self.event_of_id[id as usize] = self.events.push_with_id(event);
        event
    }

    fn control_step(&self, method: u32, meaning: Meaning) -> ControlStep {
        match meaning {
            _ if self.methods[method as usize].kind == MethodKind::Initializer => ControlStep::NeedsReplay,
            Meaning::Enter => ControlStep::Enter,
            Meaning::Return => ControlStep::Return,
            Meaning::Path(path) => match &self.paths[path as usize] {
                Path { returns_to: Some(_), .. } => ControlStep::NeedsReplay,
                Path { delegates: true, .. } => ControlStep::Delegate,
                Path { end: End::Cut | End::Call(_), .. } => ControlStep::GoOn,
                Path { end: End::Return { .. }, .. } => ControlStep::Return,
                _ => ControlStep::NeedsReplay,
            },
            _ => ControlStep::NeedsReplay,
        }
    }

    /// Prepares the path with this id to be replayed from memory, if it can be.
    #[cold]
    pub fn make_hot(&mut self, id: u32) {
        let event = &mut self.events[self.event_of_id[id as usize] as usize];
        let Event { meaning: Meaning::Path(index), hot: NOT_HOT, .. } = *event else { return };
        let (path, method) = (&self.paths[index as usize], &mut self.methods[event.method as usize]);
        let Some(mut own) = segments::cut(path, self.analyses) else { return };
        let plan = &self.classes[method.class as usize].plans[method.plan as usize];
        let liveness = method.liveness.take().unwrap_or_else(|| Liveness::of(plan));
        let first_segment = self.segments.next_id();
        event.hot = self.hot_paths.next_id();
        own.iter_mut().for_each(|segment| segment.hot_path = event.hot);
        let hot = segments::link((index, path), (method, plan, &liveness), self.analyses, (first_segment, &mut own));
        method.liveness = Some(liveness);
        self.hot_paths.push(hot);
        self.segments.append(&mut own);
    }

    /// Unknown for an operand, and for an id that has not been seen yet.
    #[inline(always)]
    pub fn known_event(&self, word: u32) -> Event {
        self.event_of_id.get(word as usize).map_or(UNKNOWN, |&index| self.events[index as usize])
    }

    /// The path that an exception ended, given the path register of a frame of `method`.
    pub fn failed_path(&mut self, method: u32, id: u32, last_operand_is_null: bool) -> Option<u32> {
        if let Some(&path) = self.failed_paths.get(&(id, last_operand_is_null)) {
            return Some(path);
        }
        let own_id = id.checked_sub(self.methods[method as usize].first_id)?;
        let path = self.add_path(method, own_id, Some(last_operand_is_null))?;
        self.failed_paths.insert((id, last_operand_is_null), path);
        Some(path)
    }

    fn add_path(&mut self, method: u32, own_id: u32, failure: Option<bool>) -> Option<u32> {
        let Self { analyses, symbols, hierarchy, classes, methods, .. } = self;
        let path = compile::compile(
            compile::Context { analyses: *analyses, symbols, hierarchy, classes, methods },
            method,
            own_id,
            failure,
        )?;
        Some(self.paths.push_with_id(path))
    }

    pub fn method_with_id(&mut self, id: u32) -> Option<u32> {
        let (&class_first_id, &class_index) = self.class_from_id.range(..=id).next_back()?;
        let class = &mut self.classes[class_index as usize];
        let plan_index = class.plans.partition_point(|plan| plan.first_id <= id - class_first_id).checked_sub(1)?;
        let plan = &class.plans[plan_index];
        let info = &class.info.methods[plan.index as usize];
        Some(*class.methods[plan_index].get_or_insert_with(|| {
            let name = self.symbols.method(&class.info.name, &info.signature);
            let kind = match &info.signature {
                signature if signature.starts_with("<clinit>(") => MethodKind::Initializer,
                signature if signature.starts_with("<init>(") => MethodKind::Constructor,
                _ if plan.parameters.first().is_some_and(|first| first.variable.is_none()) => MethodKind::Instance,
                _ => MethodKind::Static,
            };
            let first_stack_register = register::FIRST_LOCAL + u32::from(plan.max_locals);
            self.methods.push_with_id(Method {
                class: class_index,
                plan: plan_index.strict_as(),
                first_id: class_first_id + plan.first_id,
                name,
                signature: self.symbols.methods[name].1,
                entry_statement: self.symbols.statements.number(&(name, Place::Entry)),
                reference_name: self.symbols.method("", &info.signature),
                kind,
                reports_this: plan.reports_this,
                computes_task: plan.reports_this && info.signature.starts_with("compute()"),
                registers: first_stack_register + u32::from(plan.max_stack),
                first_stack_register,
                parameter_registers: plan
                    .parameters
                    .iter()
                    .map(|at| register::FIRST_LOCAL + u32::from(at.slot))
                    .collect(),
                control: None,
                liveness: None,
            })
        }))
    }

    /// `method` is a number in [`Symbols`]. Its class is loaded, as a reference to it has been made.
    pub fn code_of(&self, method: u32) -> TargetCode {
        let (owner, signature) = self.symbols.method_name(method);
        let (mut pending, mut seen) = (vec![owner], FxHashSet::default());
        while let Some(name) = pending.pop() {
            let Some((info, class)) = self.class_named.get(name).filter(|_| seen.insert(name)) else { continue };
            if let Some(index) = info.methods.iter().position(|method| method.signature == signature) {
                let mut plans = class.iter().flat_map(|&class| &self.classes[class as usize].plans);
                return if plans.any(|plan| plan.index as usize == index) {
                    TargetCode::Traced
                } else {
                    TargetCode::Either
                };
            }
            pending.extend(info.interfaces.iter().chain(&info.superclass).map(String::as_str));
        }
        TargetCode::Untraced
    }

    pub fn class_of(&self, method: u32) -> &Class {
        &self.classes[self.methods[method as usize].class as usize]
    }

    pub fn plan(&self, method: u32) -> &MethodPlan {
        &self.class_of(method).plans[self.methods[method as usize].plan as usize]
    }

    pub fn info(&self, method: u32) -> &MethodInfo {
        &self.class_of(method).info.methods[self.plan(method).index as usize]
    }

    /// A method's block as a number in [`Symbols`].
    pub fn block(&mut self, method: u32, block: u16) -> u32 {
        let offset = self.info(method).blocks[usize::from(block)].offset;
        self.symbols.blocks.number(&(self.methods[method as usize].name, offset))
    }

    /// The statement of a method's step, as a number in [`Symbols`].
    pub fn statement(&mut self, method: u32, step: u32) -> u32 {
        let place = compile::place_of(&self.plan(method).steps[step as usize], &self.info(method).blocks);
        self.symbols.statements.number(&(self.methods[method as usize].name, place))
    }
}
