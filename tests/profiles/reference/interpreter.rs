//! A bytecode interpreter for the generated programs, in which every value carries its node of the graph.

use super::graph::{Graph, NOTHING, Node, Rows};
use super::structure::{Method, dotted};
use difa_classfile::opcode::*;
use difa_classfile::{ClassFile, Kind, MemberRef, MethodDescriptor, Operand, text};
use std::collections::HashMap;

/// A reference is an index into the objects, and 0 is null. A `long` fills two slots with the same value.
#[derive(Clone, Copy, Default)]
struct Value {
    number: i64,
    node: Node,
}

#[derive(Clone, Default)]
struct Place {
    value: Value,
    writer: Option<String>,
}

#[derive(Default)]
struct Object {
    class: String,
    length: i64,
    /// Fields by their full names, and elements by their indexes. Object 0 holds the static fields.
    places: HashMap<String, Place>,
    contents: Node,
    ever_stored: Node,
}

enum Until {
    StrictPostDominatorOf(u32),
    PostDominatorOfBoth(u32, u32),
}

struct Frame<'m> {
    method: &'m Method<'m>,
    is_traced: bool,
    at: u32,
    locals: Vec<Place>,
    stack: Vec<Value>,
    context: Node,
    decisions: Vec<(Until, Node)>,
}

enum Step {
    Next,
    Jump(u32),
    Return(Value),
}

struct Machine<'m> {
    classes: &'m [ClassFile<'m>],
    methods: &'m [Method<'m>],
    objects: Vec<Object>,
    graph: Graph,
    traced_stack: Vec<&'m str>,
    /// For each untraced call in progress: its history, and that plus what its callbacks gave.
    untraced_calls: Vec<(Node, Node)>,
}

pub fn profile(classes: &[ClassFile], main_class: &str) -> Rows {
    let methods: Vec<_> =
        classes.iter().flat_map(|class| class.methods.iter().map(move |member| Method::new(class, member))).collect();
    let (objects, graph) = (vec![Object::default()], Graph::new());
    let mut machine =
        Machine { classes, methods: &methods, objects, graph, traced_stack: Vec::new(), untraced_calls: Vec::new() };
    let start = methods.iter().find(|method| method.name == format!("{main_class}.start()V")).unwrap();
    assert!(machine.run(start, Vec::new(), NOTHING).is_ok());
    machine.graph.rows
}

fn is_traced(method: &Method) -> bool {
    !method.class.name.ends_with(b"/Library")
}

fn index_of(reference: i64) -> usize {
    reference.try_into().unwrap()
}

#[expect(clippy::cast_possible_truncation, reason = "an `int` of Java keeps the low 32 bits")]
fn low_int(number: i64) -> i32 {
    number as i32
}

impl Frame<'_> {
    fn control(&self) -> Node {
        self.decisions.last().map_or(self.context, |&(_, node)| node)
    }

    fn pop(&mut self, slots: u8) -> Vec<Value> {
        self.stack.split_off(self.stack.len() - usize::from(slots))
    }

    fn push(&mut self, number: i64, node: Node, slots: u8) {
        self.stack.extend(vec![Value { number, node }; slots.into()]);
    }
}

impl<'m> Machine<'m> {
    /// `Err` is a thrown object.
    fn run(&mut self, method: &'m Method<'m>, arguments: Vec<Value>, context: Node) -> Result<Value, Value> {
        let locals = vec![Place::default(); method.code.max_locals.into()];
        let mut frame = Frame {
            method,
            is_traced: is_traced(method),
            at: 0,
            locals,
            stack: Vec::new(),
            context,
            decisions: Vec::new(),
        };
        for (slot, value) in (0..).zip(arguments) {
            frame.locals[usize::from(slot)] = Place { value, writer: Some(format!("{}:entry", method.name)) };
            if let Some(variable) = method.variable(slot, &[0]).filter(|_| frame.is_traced) {
                self.graph.write(value.node, &variable);
            }
        }
        if frame.is_traced {
            self.graph.count("mc", "", &method.name);
            self.traced_stack.last().into_iter().for_each(|caller| self.graph.count("mcp", caller, &method.name));
            self.graph.count("bb", "", &method.block_name(0));
            self.traced_stack.push(&method.name);
        }
        let outcome = loop {
            match self.step(&mut frame) {
                Ok(Step::Next) => self.go(frame.at + 1, &mut frame),
                Ok(Step::Jump(target)) => self.go(target, &mut frame),
                Ok(Step::Return(value)) => break Ok(value),
                Err(thrown) if self.catch(thrown, &mut frame) => {}
                Err(thrown) => break Err(thrown),
            }
        };
        self.traced_stack.truncate(self.traced_stack.len() - usize::from(frame.is_traced));
        outcome
    }

    fn go(&mut self, to: u32, frame: &mut Frame) {
        let method = frame.method;
        let from = method.block_of(std::mem::replace(&mut frame.at, to));
        if frame.is_traced && method.block_of(to) == to {
            self.graph.count("bb", "", &method.block_name(to));
            self.graph.count("bbe", &method.block_name(from), &method.block_name(to));
            let closes = |(until, _): &mut (Until, Node)| match *until {
                Until::StrictPostDominatorOf(block) => block != to && method.post_dominates(to, block),
                Until::PostDominatorOfBoth(a, b) => method.post_dominates(to, a) && method.post_dominates(to, b),
            };
            while frame.decisions.pop_if(closes).is_some() {}
        }
    }

    fn catch(&mut self, thrown: Value, frame: &mut Frame) -> bool {
        let method = frame.method;
        let catches = |class: u16| {
            class == 0 || self.is_instance(thrown.number, &dotted(method.class.pool.class_name(class).unwrap()))
        };
        let handler =
            method.code.handlers.iter().find(|handler| handler.covers(frame.at) && catches(handler.catch_type));
        let Some(handler) = handler else { return false };
        let surfaced = method.block_of(frame.at);
        let node = self.graph.union(&[thrown.node, frame.control()]);
        self.go(handler.target, frame);
        frame.stack = vec![Value { node, ..thrown }];
        frame.decisions.push((Until::PostDominatorOfBoth(handler.target, surfaced), node));
        true
    }

    fn superclasses(&self, class: &str) -> Vec<String> {
        let superclass = |name: &String| match self.classes.iter().find(|class| dotted(class.name) == *name) {
            Some(class) => class.superclass.map(dotted),
            None => (name.ends_with("Exception") && name != "java.lang.RuntimeException")
                .then(|| "java.lang.RuntimeException".into()),
        };
        std::iter::successors(Some(class.to_owned()), superclass).collect()
    }

    fn is_instance(&self, object: i64, class: &str) -> bool {
        object != 0 && self.superclasses(&self.objects[index_of(object)].class).iter().any(|name| name == class)
    }

    fn allocate(&mut self, class: &str, length: i64) -> i64 {
        self.objects.push(Object { class: class.into(), length, ..Object::default() });
        i64::try_from(self.objects.len() - 1).unwrap()
    }

    fn history(&mut self, frame: &Frame, operands: &[Value], variable: Option<&str>) -> Node {
        let depends_on = operands.iter().map(|value| value.node).chain([frame.control()]).collect();
        let node = self.graph.instruction(&frame.method.statement(frame.at), variable, depends_on);
        self.graph.with_sources_of(node, operands.iter().map(|value| value.node))
    }

    fn fail_if(&mut self, fails: bool, exception: &str, frame: &Frame, operands: &[Value]) -> Result<(), Value> {
        match fails {
            true => Err(Value {
                number: self.allocate(&format!("java.lang.{exception}"), 0),
                node: self.history(frame, operands, None),
            }),
            false => Ok(()),
        }
    }

    fn action(&mut self, frame: &Frame, operands: &[Value]) -> Node {
        let node = self.history(frame, operands, None);
        if frame.is_traced {
            self.graph.action(node);
        }
        node
    }

    fn read(
        &mut self,
        frame: &Frame,
        place: &Place,
        operands: &[Value],
        variable: Option<&str>,
        is_this: bool,
    ) -> Value {
        let node = self.history(frame, &[operands, &[place.value]].concat(), variable);
        self.graph.with_sources_of(node, operands.iter().map(|value| value.node));
        if let Some(writer) = place.writer.as_ref().filter(|_| frame.is_traced && !is_this) {
            let reader = frame.method.statement(frame.at);
            self.graph.count("dup", writer, &reader);
            for first in self.graph.sources(place.value.node).clone() {
                self.graph.count("chain", &format!("{first} > {writer}"), &reader);
            }
            self.graph.sources(node).insert(writer.clone());
        }
        Value { number: place.value.number, node }
    }

    fn write(&mut self, frame: &Frame, operands: &[Value], variable: Option<&str>) -> Place {
        let node = self.action(frame, operands);
        variable.into_iter().filter(|_| frame.is_traced).for_each(|variable| self.graph.write(node, variable));
        Place {
            value: Value { number: operands.last().unwrap().number, node },
            writer: Some(frame.method.statement(frame.at)),
        }
    }

    fn decide(&mut self, frame: &mut Frame, operands: &[Value], target: u32) -> Step {
        let node = self.action(frame, operands);
        frame.decisions.push((Until::StrictPostDominatorOf(frame.method.block_of(frame.at)), node));
        Step::Jump(target)
    }

    fn step(&mut self, frame: &mut Frame) -> Result<Step, Value> {
        let (method, at) = (frame.method, frame.at);
        let instruction = &method.code.instructions[at as usize];
        let opcode = instruction.opcode;
        match (opcode, &instruction.operand) {
            (POP | POP2, _) => drop(frame.pop(opcode - POP + 1)),
            (DUP..=DUP2_X2, _) => {
                let (top, under) = (frame.pop((opcode - DUP) / 3 + 1), frame.pop((opcode - DUP) % 3));
                frame.stack.extend([top.clone(), under, top].concat());
            }
            (ILOAD..=ALOAD, &Operand::Local(slot)) => {
                let variable = method.variable(slot, &[at]);
                let value =
                    self.read(frame, &frame.locals[usize::from(slot)], &[], variable.as_deref(), variable.is_none());
                frame.push(value.number, value.node, if opcode == ILOAD + 1 { 2 } else { 1 });
            }
            (ISTORE..=ASTORE, &Operand::Local(slot)) => {
                let operands = frame.pop(if opcode == ISTORE + 1 { 2 } else { 1 });
                frame.locals[usize::from(slot)] =
                    self.write(frame, &operands, method.variable(slot, &[at + 1, at]).as_deref());
            }
            (IINC, &Operand::Increment { local, by }) => {
                let variable = method.variable(local, &[at]);
                let mut value = self.read(frame, &frame.locals[usize::from(local)], &[], variable.as_deref(), false);
                value.number = low_int(value.number).wrapping_add(by.into()).into();
                frame.locals[usize::from(local)] = self.write(frame, &[value], variable.as_deref());
            }
            (IALOAD | IASTORE, _) => self.access_element(frame, opcode == IASTORE)?,
            (GETSTATIC..=PUTFIELD, &Operand::Constant(field)) => {
                self.access_field(frame, opcode, method.class.pool.member(field).unwrap())?
            }
            (INVOKEVIRTUAL..=INVOKESTATIC, &Operand::Constant(callee)) => {
                self.call(frame, opcode, method.class.pool.member(callee).unwrap())?
            }
            (GOTO, &Operand::Jump(target)) => return Ok(Step::Jump(target)),
            (_, &Operand::Jump(target)) => {
                let operands = frame.pop(if (IF_ICMPEQ..=IF_ACMPNE).contains(&opcode) { 2 } else { 1 });
                let (a, b) = (operands[0].number, operands.get(1).map_or(0, |value| value.number));
                let test = if opcode >= IFNULL { opcode - IFNULL } else { (opcode - IFEQ) % 6 };
                let is_taken = [a == b, a != b, a < b, a >= b, a > b, a <= b][usize::from(test)];
                return Ok(self.decide(frame, &operands, if is_taken { target } else { at + 1 }));
            }
            (_, Operand::Switch(cases)) => {
                let key = frame.pop(1);
                let case = cases[1..].iter().find(|case| i64::from(case.0) == key[0].number).unwrap_or(&cases[0]);
                return Ok(self.decide(frame, &key, case.1));
            }
            (IRETURN..=RETURN, _) => {
                let operands = frame.pop(u8::from(opcode != RETURN));
                let number = operands.first().map_or(0, |value| value.number);
                return Ok(Step::Return(Value { number, node: self.action(frame, &operands) }));
            }
            (ATHROW, _) => {
                let operands = frame.pop(1);
                self.fail_if(operands[0].number == 0, "NullPointerException", frame, &operands)?;
                return Err(Value { number: operands[0].number, node: self.action(frame, &operands) });
            }
            _ => self.compute(frame)?,
        }
        Ok(Step::Next)
    }

    fn compute(&mut self, frame: &mut Frame) -> Result<(), Value> {
        let instruction = &frame.method.code.instructions[frame.at as usize];
        let opcode = instruction.opcode;
        let (pops, pushes) = arithmetic_effect(opcode).unwrap_or(match opcode {
            NEW => (0, 1),
            LDC2_W => (0, 2),
            MONITORENTER | MONITOREXIT => (1, 0),
            _ => (1, 1),
        });
        let operands = frame.pop(pops);
        let (a, b) =
            (operands.first().map_or(0, |value| value.number), operands.last().map_or(0, |value| value.number));
        self.fail_if(matches!(opcode, IDIV | IREM) && b == 0, "ArithmeticException", frame, &operands)?;
        let pool = &frame.method.class.pool;
        let number = match (opcode, &instruction.operand) {
            (NEW, &Operand::Constant(class)) => self.allocate(&dotted(pool.class_name(class).unwrap()), 0),
            (INSTANCEOF, &Operand::Constant(class)) => {
                self.is_instance(a, &dotted(pool.class_name(class).unwrap())).into()
            }
            (LDC2_W, &Operand::Constant(constant)) => match pool.get(constant) {
                difa_classfile::Constant::Number { bytes, .. } => i64::from_be_bytes(bytes.try_into().unwrap()),
                other => panic!("{other:?} is not a long"),
            },
            (NEWARRAY, _) => self.allocate("[I", a),
            (_, &Operand::Immediate(value)) => value.into(),
            (ARRAYLENGTH, _) => self.objects[index_of(a)].length,
            (ACONST_NULL | MONITORENTER | MONITOREXIT, _) => 0,
            (2..=8, _) => i64::from(opcode) - 3,
            (96 | 97, _) => a.wrapping_add(b),
            (100 | 101, _) => a.wrapping_sub(b),
            (105, _) => a.wrapping_mul(b),
            (9 | 10, _) => i64::from(opcode) - 9,
            (IDIV, _) => a / b,
            (IREM, _) => a % b,
            (126, _) => a & b,
            (133 | 136, _) => a,
            (148, _) => a.cmp(&b) as i64,
            _ => panic!("the reference does not know {instruction:?}"),
        };
        let node = self.history(frame, &operands, None);
        frame.push(if pushes == 1 { low_int(number).into() } else { number }, node, pushes);
        Ok(())
    }

    fn access_element(&mut self, frame: &mut Frame, is_write: bool) -> Result<(), Value> {
        let mut operands = frame.pop(2 + u8::from(is_write));
        let (array, index) = (index_of(operands[0].number), operands[1].number);
        self.fail_if(
            !(0..self.objects[array].length).contains(&index),
            "ArrayIndexOutOfBoundsException",
            frame,
            &operands,
        )?;
        if is_write {
            let place = self.write(frame, &operands, None);
            self.objects[array].ever_stored = self.graph.union(&[self.objects[array].ever_stored, place.value.node]);
            self.objects[array].places.insert(index.to_string(), place);
        } else {
            operands.push(Value { number: 0, node: self.objects[array].contents });
            let place = self.objects[array].places.get(&index.to_string()).cloned().unwrap_or_default();
            let value = self.read(frame, &place, &operands, None, false);
            frame.stack.push(value);
        }
        Ok(())
    }

    fn access_field(&mut self, frame: &mut Frame, opcode: u8, field: MemberRef) -> Result<(), Value> {
        let declares = |name: &String| {
            self.classes
                .iter()
                .any(|class| dotted(class.name) == *name && class.fields.iter().any(|own| own.name == field.name))
        };
        let name = format!(
            "{}.{}",
            self.superclasses(&dotted(field.owner)).into_iter().find(declares).unwrap(),
            text(field.name)
        );
        let (slots, has_object, is_write) =
            (Kind::of(field.descriptor).slots(), opcode >= GETFIELD, matches!(opcode, PUTSTATIC | PUTFIELD));
        let operands = frame.pop(u8::from(has_object) + if is_write { slots } else { 0 });
        let object = if has_object { index_of(operands[0].number) } else { 0 };
        self.fail_if(has_object && object == 0, "NullPointerException", frame, &operands)?;
        if is_write {
            let place = self.write(frame, &operands, Some(&name));
            self.objects[object].places.insert(name, place);
        } else {
            let place = self.objects[object].places.get(&name).cloned().unwrap_or_default();
            let value = self.read(frame, &place, &operands, Some(&name), false);
            frame.push(value.number, value.node, slots);
        }
        Ok(())
    }

    fn with_site(&mut self, value: Node, site: Node) -> Node {
        let node = self.graph.union(&[value, site]);
        self.graph.with_sources_of(node, [value])
    }

    fn call(&mut self, frame: &mut Frame, opcode: u8, callee: MemberRef) -> Result<(), Value> {
        let descriptor = MethodDescriptor::parse(callee.descriptor).unwrap();
        let receiver = (opcode != INVOKESTATIC).then_some(Kind::Reference);
        let kinds: Vec<_> =
            receiver.into_iter().chain(descriptor.parameters.iter().map(|parameter| Kind::of(parameter))).collect();
        let operands = frame.pop(kinds.len().try_into().unwrap());
        let is_on_null = receiver.is_some() && operands[0].number == 0;
        let class = if opcode == INVOKEVIRTUAL {
            self.objects[index_of(operands[0].number)].class.clone()
        } else {
            dotted(callee.owner)
        };
        let signature = [text(callee.name), text(callee.descriptor)].concat();
        let named = |class: &String| self.methods.iter().find(|method| method.name == format!("{class}.{signature}"));
        let target = self.superclasses(&class).iter().find_map(named);
        let site = self.history(frame, &[], None);
        let result = match target.filter(|method| is_traced(method)) {
            Some(method) if frame.is_traced => {
                self.action(frame, &operands);
                let context = self.graph.slice_of(&[site, receiver.map_or(NOTHING, |_| operands[0].node)]);
                let arguments =
                    operands.iter().map(|value| Value { node: self.with_site(value.node, site), ..*value }).collect();
                self.run(method, arguments, context)?
            }
            Some(method) => {
                let (call, so_far) = *self.untraced_calls.last().unwrap();
                let context = self.graph.slice_of(&[call]);
                let outcome =
                    self.run(method, operands.iter().map(|value| Value { node: so_far, ..*value }).collect(), context);
                self.untraced_calls.last_mut().unwrap().1 =
                    self.graph.union(&[so_far, outcome.unwrap_or_else(|thrown| thrown).node]);
                outcome?
            }
            None => {
                let references =
                    operands.iter().zip(&kinds).filter(|(value, kind)| **kind == Kind::Reference && value.number != 0);
                let objects: Vec<_> = references.map(|(value, _)| index_of(value.number)).collect();
                let hidden = objects
                    .iter()
                    .flat_map(|&object| [self.objects[object].contents, self.objects[object].ever_stored]);
                let read: Vec<_> =
                    operands.iter().copied().chain(hidden.map(|node| Value { number: 0, node })).collect();
                let call = self.action(frame, &read);
                self.untraced_calls.push((call, self.graph.union(&[call])));
                let outcome = match target {
                    _ if is_on_null => {
                        self.fail_if(true, "NullPointerException", frame, &[]).map(|()| Value::default())
                    }
                    Some(method) => self.run(method, operands.clone(), NOTHING),
                    None => Ok(operands[0]),
                };
                let node = self.untraced_calls.pop().unwrap().1;
                let result = outcome.map_err(|thrown| Value { node, ..thrown })?;
                // Of the JDK, the programs call only `requireNonNull` and constructors of `Object` and of exceptions.
                for object in objects.into_iter().filter(|_| {
                    frame.is_traced
                        && !callee.owner.starts_with(b"java/lang/Object")
                        && callee.name != b"requireNonNull"
                }) {
                    self.objects[object].contents = self.graph.union(&[self.objects[object].contents, node]);
                }
                let node = self.graph.union(&[node]);
                Value { node: self.graph.with_sources_of(node, [call]), ..result }
            }
        };
        let node = self.with_site(result.node, site);
        frame.push(result.number, node, Kind::of(descriptor.result).slots());
        Ok(())
    }
}
