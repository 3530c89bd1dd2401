//! A random run of a program: which way each instruction goes, which objects it touches, and whether it fails.
//!
//! Each instruction has habits, from which it seldom strays. So a run repeats itself as real code does, and the
//! collector meets both what it has remembered and what is nearly that.

use super::program::{Call, Instruction, Program, Style};
use difa_trace::{CallKind, Operation, Source, event};
use rand::{Rng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

/// An id. 0 is null, or no object.
pub type Object = u32;

const INSTANCES: usize = 2;
const ARRAYS: usize = 2;
/// The last lies past the cells that an array's shadow keeps side by side.
const INDEXES: [u32; 3] = [0, 1, 70_000];

pub struct Activation {
    pub method: usize,
    pub this: Object,
    /// One that fails is followed by its handler, or by nothing.
    pub steps: Vec<Executed>,
}

#[derive(Default)]
pub struct Executed {
    pub step: u32,
    /// What happens before it: objects die, another thread runs, and a class is initialised.
    pub dead: Vec<Object>,
    pub other_thread: Option<Box<Activation>>,
    pub initializer: Option<Box<Activation>>,
    /// A field's object, an array and an index, what is thrown, or a call's arguments.
    pub operands: [u32; 4],
    pub direct_callee: Option<Box<Activation>>,
    pub callbacks: Vec<Activation>,
    pub fails: bool,
}

impl Activation {
    fn throws(&self) -> bool {
        self.steps.last().is_some_and(|last| last.fails)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Choice {
    Way,
    Operand(usize),
    Callbacks,
    Catches(u32),
}

/// A method and a step.
type Site = (usize, u32);

pub struct Jvm<'j> {
    program: &'j Program,
    random: &'j mut ChaCha8Rng,
    /// One choice in this many strays from its habit.
    regularity: u32,
    most_frames: usize,
    steps_left: usize,
    /// The cycle of choices that each instruction goes through.
    habits: FxHashMap<(Site, Choice), Vec<usize>>,
    rounds_left: FxHashMap<Site, u32>,
    /// The instances, and then the arrays.
    reachable: Vec<Object>,
    unreachable: Vec<Object>,
    free_ids: Vec<Object>,
    next_id: Object,
    /// Of the running methods.
    receivers: Vec<Object>,
    may_be_interrupted: bool,
    has_initialized: bool,
}

impl<'j> Jvm<'j> {
    pub fn new(program: &'j Program, random: &'j mut ChaCha8Rng) -> Self {
        let reachable = Vec::from_iter((event::FIRST_OBJECT..).take(INSTANCES + ARRAYS));
        let (regularities, stack_limits) = match program.style {
            Style::Varied => ([20, 100, 1000], [3, 5, 80]),
            _ => ([50, 300, 3000], [6, 6, 80]),
        };
        Self {
            program,
            regularity: *regularities.choose(random).unwrap(),
            most_frames: *stack_limits.choose(random).unwrap(),
            random,
            steps_left: 0,
            habits: FxHashMap::default(),
            rounds_left: FxHashMap::default(),
            next_id: reachable[INSTANCES + ARRAYS - 1] + 1,
            reachable,
            unreachable: Vec::new(),
            free_ids: Vec::new(),
            receivers: Vec::new(),
            may_be_interrupted: true,
            has_initialized: false,
        }
    }

    /// Calls the first method again and again, for about this many steps.
    pub fn run(&mut self, steps: usize) -> Vec<Activation> {
        self.steps_left = steps;
        std::iter::from_fn(|| (self.steps_left > 0).then(|| self.activate(0, self.reachable[0]))).collect()
    }

    /// Once the steps are used up, every choice is random, so that no habit keeps a loop going.
    fn strays(&mut self) -> bool {
        self.steps_left == 0 || self.random.random_ratio(1, self.regularity)
    }

    fn choose(&mut self, site: Site, choice: Choice, count: usize) -> usize {
        if self.strays() {
            return self.random.random_range(0..count);
        }
        let cycle = self.habits.entry((site, choice)).or_insert_with(|| {
            let length = *[1, 1, 1, 2, 3].choose(self.random).unwrap();
            (0..length).map(|_| self.random.random_range(0..count)).collect()
        });
        cycle.rotate_left(1);
        cycle[0]
    }

    fn has_looped_enough(&mut self, site @ (method, _): Site) -> bool {
        let usual = if method == 0 { [2, 40, 300] } else { [1, 3, 6] };
        let left = self.rounds_left.remove(&site).unwrap_or_else(|| usual[self.choose(site, Choice::Way, usual.len())]);
        self.rounds_left.extend(left.checked_sub(1).map(|left| (site, left)));
        left == 0 || self.steps_left == 0
    }

    fn activate(&mut self, index: usize, this: Object) -> Activation {
        let method = &self.program.methods[index];
        let (mut steps, mut next) = (Vec::new(), Some(0));
        self.receivers.push(this);
        while let Some(step) = next {
            let (site, instruction) = ((index, step), &method.instructions[step as usize]);
            let fails = steps.push_mut(self.execute(site, instruction, this)).fails;
            next = if fails { self.find_handler(site) } else { self.go_on(site, instruction) };
        }
        self.receivers.pop();
        Activation { method: index, this, steps }
    }

    /// The rules leave open what an exception carries out of an initialiser, so that catches all.
    fn find_handler(&mut self, site @ (index, step): Site) -> Option<u32> {
        let catches_all = index == self.program.methods.len() - 1;
        let covering = self.program.methods[index].handlers.iter().filter(|handler| handler.covers.contains(&step));
        covering
            .map(|handler| handler.start)
            .find(|&start| catches_all || self.choose(site, Choice::Catches(start), 5) > 0)
    }

    fn go_on(&mut self, site @ (method, step): Site, instruction: &Instruction) -> Option<u32> {
        let way = match &instruction.operation {
            &Operation::Branch { target, .. } if instruction.ends_loop => {
                usize::from(self.has_looped_enough(site) != (target > step))
            }
            Operation::Branch { .. } => self.choose(site, Choice::Way, 2),
            Operation::Switch(targets) => self.choose(site, Choice::Way, targets.len()),
            _ => 0,
        };
        self.program.methods[method].successors(step).nth(way)
    }

    fn execute(&mut self, site @ (method, step): Site, instruction: &Instruction, this: Object) -> Executed {
        use Operation::*;
        self.steps_left = self.steps_left.saturating_sub(1);
        let mut executed = Executed { step, ..Executed::default() };
        let is_between_paths = instruction.starts_loop && !matches!(instruction.operation, Call(_) | PutField { .. });
        if is_between_paths && self.may_be_interrupted && self.strays() {
            self.interrupt(&mut executed);
        }
        if instruction.needs_initializer && !std::mem::replace(&mut self.has_initialized, true) {
            executed.initializer = Some(self.activate_alone(self.program.methods.len() - 1, 0).into());
        }
        let is_unlucky = instruction.can_fail && self.strays() && self.random.random_ratio(1, 3);
        match instruction.operation {
            GetField { object: Source::Event, .. } | PutField { object: Source::Event, .. } => {
                executed.fails = is_unlucky;
                executed.operands[0] = if is_unlucky { 0 } else { self.object(site, 0, INSTANCES) };
            }
            GetField { .. } | PutField { .. } => executed.operands[0] = this,
            LoadElement { .. } | StoreElement { .. } => {
                let array = INSTANCES + self.choose(site, Choice::Operand(0), ARRAYS);
                executed.operands[0] = self.reachable[array];
                executed.operands[1] = INDEXES[self.choose(site, Choice::Operand(1), INDEXES.len())];
                executed.fails = is_unlucky;
            }
            Compute { .. } => executed.fails = is_unlucky || (instruction.ends_loop && self.has_looped_enough(site)),
            Throw => (executed.fails, executed.operands[0]) = (true, self.random.random_ratio(4, 5).into()),
            Call(call) => {
                let call = &self.program.methods[method].calls[call as usize];
                executed.fails = is_unlucky && call.site.kind != CallKind::Delegation;
                self.call(site, call, this, &mut executed);
            }
            _ => {}
        }
        executed
    }

    fn interrupt(&mut self, executed: &mut Executed) {
        executed.dead = self.unreachable.extract_if(.., |object| !self.receivers.contains(object)).collect();
        self.free_ids.extend(&executed.dead);
        if self.random.random_ratio(1, 2) {
            executed.other_thread = Some(self.activate_alone(2, self.reachable[1]).into());
        }
    }

    /// What another thread may see of an untraced call or an initialiser under way is a matter of models, not of rules.
    fn activate_alone(&mut self, method: usize, this: Object) -> Activation {
        let before = std::mem::replace(&mut self.may_be_interrupted, false);
        let activation = self.activate(method, this);
        self.may_be_interrupted = before;
        activation
    }

    /// One of the first `among` reachable ones.
    fn object(&mut self, site: Site, position: usize, among: usize) -> Object {
        let index = self.choose(site, Choice::Operand(position), among);
        self.reachable[index]
    }

    fn call(&mut self, site: Site, call: &Call, this: Object, executed: &mut Executed) {
        let kind = call.site.kind;
        for (position, argument) in call.site.arguments.iter().enumerate() {
            let is_receiver = position == 0 && kind.has_receiver();
            executed.operands[position] = match argument.source {
                Source::Event => self.object(site, position, if is_receiver { INSTANCES } else { INSTANCES + ARRAYS }),
                Source::Naming(_) | Source::Named(_) => unreachable!("only a field's object has a name"),
                Source::None if is_receiver => self.allocate(),
                Source::None => 0,
                Source::This | Source::UninitializedThis => this,
            };
        }
        let (receiver, has_room) =
            (executed.operands[0], self.receivers.len() < self.most_frames && self.steps_left > 0);
        // Any call but a constructor's may turn out to be untraced, which also ends recursion.
        let is_direct = kind.initialises() || (has_room && !executed.fails && !self.strays());
        if let Some(target) = call.target.filter(|_| is_direct) {
            executed.fails = executed.direct_callee.insert(self.activate(target, receiver).into()).throws();
        } else if let Some(callback) = call.callback.filter(|_| has_room) {
            let other = *self.reachable.iter().find(|&&object| object != receiver).unwrap();
            for _ in 0..self.choose(site, Choice::Callbacks, 3) {
                if executed.callbacks.push_mut(self.activate_alone(callback, other)).throws() {
                    executed.fails = true;
                    break;
                }
            }
        }
        if kind == CallKind::Constructor {
            let place = self.choose(site, Choice::Way, INSTANCES);
            let lost = if executed.fails { receiver } else { std::mem::replace(&mut self.reachable[place], receiver) };
            self.unreachable.push(lost);
        }
    }

    fn allocate(&mut self) -> Object {
        self.free_ids.pop().unwrap_or_else(|| {
            self.next_id += 1;
            self.next_id - 1
        })
    }
}
