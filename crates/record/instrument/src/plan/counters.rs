//! Chooses the counters from which a method's `bb` and `bbe` follow.
//!
//! A block with one way in that calls nothing has no counter: it was entered as often as it was left, by an edge or by an
//! exception. Nothing follows by subtraction. So the counts are true whenever they are read, even while a thread runs.

use crate::plan::method::Planned;
use difa_classfile::opcode::*;
use difa_classfile::{ClassFile, Code, Error, Instruction, Operand, Result};
use difa_model::BlockInfo;
use difa_trace::{BlockEdge, Operation};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;

/// Neighbouring methods share an array up to this length, so that `bipush` reaches each counter.
const SHARED_LENGTH: usize = 128;

/// The methods whose counters lie in one array.
#[derive(Debug, Default)]
pub struct CounterGroup {
    /// Each method's first id, counted from its class's, and by block the way into it if that has no counter.
    methods: Vec<(u32, Vec<Option<BlockEdge>>)>,
    /// By counter: a position in `methods`, and what it counts there.
    counters: Vec<(usize, BlockEdge)>,
}

impl CounterGroup {
    pub fn method_ids(&self) -> impl Iterator<Item = u32> {
        self.methods.iter().map(|method| method.0)
    }

    pub fn counter_count(&self) -> usize {
        self.counters.len()
    }

    /// The method of a counter, and all the passages that each count of it stands for.
    pub fn meaning(&self, counter: usize) -> (u32, impl Iterator<Item = BlockEdge>) {
        let (method, passage) = self.counters[counter];
        let (id, implied) = &self.methods[method];
        (*id, std::iter::successors(Some(passage), |passage| implied[usize::from(passage.from?)]))
    }
}

/// How a method tells that it has begun and ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Initializer,
    Caller,
    /// It calls nothing, or is a constructor, which no handler can cover whole. Its end is not told.
    Unframed,
}

/// Counters for exceptions that surface in any of these blocks, from `first` on.
#[derive(Clone)]
pub struct ExceptionCounters {
    pub blocks: RangeInclusive<u16>,
    pub first: usize,
}

/// Counters are numbered from the method's first.
pub struct CounterPlan {
    pub framing: Framing,
    /// Of the method's first counter in its array.
    pub start: usize,
    /// By block: the counter at its start. Only a block with one way in can have one.
    pub at_start: Vec<Option<usize>>,
    /// For the ways into any other block.
    pub on_way: FxHashMap<BlockEdge, usize>,
    /// By the step that starts the handler.
    pub caught: FxHashMap<u32, ExceptionCounters>,
    pub uncaught: Option<ExceptionCounters>,
    /// By block: whether it has no counter and may throw.
    pub counts_failures: Vec<bool>,
    /// By block: whether a handler must know that an exception came from it.
    pub is_located: Vec<bool>,
    implied: Vec<Option<BlockEdge>>,
    passages: Vec<BlockEdge>,
}

impl CounterPlan {
    /// `groups` are those of the class's earlier methods.
    pub fn new(
        class: &ClassFile,
        code: &Code,
        planned: &Planned,
        blocks: &[BlockInfo],
        groups: &[CounterGroup],
    ) -> Result<Self> {
        let name = class.methods[planned.plan.index as usize].name;
        let block_of = |step: u32| planned.plan.steps[step as usize].block;
        let (mut may_wait, mut may_throw) = (vec![false; blocks.len()], vec![false; blocks.len()]);
        let mut is_last = vec![false; blocks.len()];
        for ((step, placement), instruction) in
            planned.plan.steps.iter().zip(&planned.placements).zip(&code.instructions)
        {
            let block = usize::from(step.block);
            may_wait[block] |= runs_other_code(class, instruction);
            may_throw[block] |= placement.can_throw;
            is_last[block] |= matches!(step.operation, Operation::Return { .. } | Operation::Throw | Operation::Ret);
        }
        let mut plan = Self {
            framing: match name {
                b"<clinit>" => Framing::Initializer,
                _ if name != b"<init>" && !planned.plan.calls.is_empty() => Framing::Caller,
                _ => Framing::Unframed,
            },
            start: 0,
            at_start: vec![None; blocks.len()],
            on_way: FxHashMap::default(),
            caught: FxHashMap::default(),
            uncaught: None,
            counts_failures: vec![false; blocks.len()],
            is_located: vec![false; blocks.len()],
            implied: vec![None; blocks.len()],
            passages: Vec::new(),
        };
        for (block, ways) in ways_into(blocks).into_iter().enumerate() {
            let is_handler = || planned.plan.handlers.iter().any(|&step| usize::from(block_of(step)) == block);
            let needs_counter = may_wait[block] || is_last[block] || may_throw[block] && name == b"<init>";
            match ways[..] {
                [only] if !is_handler() && needs_counter => plan.at_start[block] = Some(plan.add(only)),
                [only] if !is_handler() => {
                    plan.implied[block] = Some(only);
                    (plan.counts_failures[block], plan.is_located[block]) = (may_throw[block], may_throw[block]);
                }
                _ => ways.into_iter().for_each(|way| {
                    let counter = plan.add(way);
                    plan.on_way.insert(way, counter);
                }),
            }
        }
        for &handler in &planned.plan.handlers {
            let ranges = code.handlers.iter().filter(|range| range.target == handler && range.start < range.end);
            let covered: Vec<_> = ranges.flat_map(|range| block_of(range.start)..=block_of(range.end - 1)).collect();
            covered.iter().for_each(|&block| plan.is_located[usize::from(block)] = true);
            let counters = plan.add_for_exceptions(&covered, Some(block_of(handler)))?;
            plan.caught.extend(counters.map(|counters| (handler, counters)));
        }
        let failing: Vec<_> = (0..).zip(&plan.counts_failures).filter(|it| *it.1).map(|it| it.0).collect();
        plan.uncaught = plan.add_for_exceptions(&failing, None)?;
        let room = groups.last().map(CounterGroup::counter_count);
        plan.start = room.filter(|used| used + plan.passages.len() <= SHARED_LENGTH).unwrap_or_default();
        Ok(plan)
    }

    /// Once the method has taken its probes.
    pub fn join(self, method_id: u32, groups: &mut Vec<CounterGroup>) {
        groups.extend((self.start == 0).then(CounterGroup::default));
        let group = groups.last_mut().expect("a method that starts later has found one");
        let position = group.methods.len();
        group.counters.extend(self.passages.into_iter().map(|passage| (position, passage)));
        group.methods.push((method_id, self.implied));
    }

    fn add(&mut self, passage: BlockEdge) -> usize {
        self.passages.push(passage);
        self.passages.len() - 1
    }

    fn add_for_exceptions(&mut self, from: &[u16], to: Option<u16>) -> Result<Option<ExceptionCounters>> {
        let blocks = from.iter().min().zip(from.iter().max()).map(|(&low, &high)| low..=high);
        let counters = blocks.map(|blocks| ExceptionCounters { blocks, first: self.passages.len() });
        for block in counters.iter().flat_map(|counters| counters.blocks.clone()) {
            self.add(BlockEdge { from: Some(block), to });
        }
        match i16::try_from(self.passages.len() + SHARED_LENGTH + self.implied.len()) {
            Ok(_) => Ok(counters),
            Err(_) => Err(Error::TooLarge("it has too many blocks under too many handlers")),
        }
    }
}

/// By block, without exceptions.
fn ways_into(blocks: &[BlockInfo]) -> Vec<Vec<BlockEdge>> {
    let mut ways = vec![Vec::new(); blocks.len()];
    ways[0].push(BlockEdge { from: None, to: Some(0) });
    for (from, block) in (0..).zip(blocks) {
        for target in block.end.targets() {
            let to = blocks.partition_point(|other| other.offset < target);
            let way = BlockEdge { from: Some(from), to: u16::try_from(to).ok() };
            if ways[to].last() != Some(&way) {
                ways[to].push(way);
            }
        }
    }
    ways
}

/// A test may end, or the JVM may exit, while a thread is at such an instruction.
fn runs_other_code(class: &ClassFile, instruction: &Instruction) -> bool {
    match (instruction.opcode, &instruction.operand) {
        (GETSTATIC | PUTSTATIC, &Operand::Constant(field)) => {
            class.pool.member(field).is_ok_and(|it| it.owner != class.name)
        }
        (opcode, _) => matches!(opcode, INVOKEVIRTUAL..=INVOKEDYNAMIC | NEW | MONITORENTER),
    }
}
