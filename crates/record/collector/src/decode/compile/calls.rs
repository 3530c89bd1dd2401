//! Compiles the two halves of a call: handing over its operands, and taking its result.

use super::{Compiler, resolve_field};
use crate::decode::compile::symbolic::{Counts, SourceInputs, Symbolic};
use crate::decode::path::{Call, ObjectSource, Op, Parameter, copies, register};
use crate::ids::Ids;
use crate::sets::history::{Origin, Role};
use crate::sets::sources::Taken;
use crate::shadow::contents::Place;
use az::StrictAs;
use difa_classfile::MethodDescriptor;
use difa_trace::{CallKind, CallSite, FieldRef, Holding, Model, Sharing, Source, is_well_known, returns_stage};
use std::cell::OnceCell;

const STATIC: u16 = 0x0008;

impl Compiler<'_> {
    /// Takes a call's operands off the stack, into the registers where the callee or a model will look for them.
    pub(super) fn prepare_call(&mut self, statement: u32, site: &CallSite, is_cut: bool) -> u32 {
        let first_operand = self.path.operands;
        let mut arguments = Vec::new();
        if self.analyses.values() {
            let first = self.out.stack.len() - argument_slots(site);
            let needs_each = is_cut || (matches!(site.model, Model::Lambda(_)) && self.analyses.histories());
            let mut slot = first;
            for argument in &site.arguments {
                let holder = match self.holder(argument.source) {
                    // At a cut, the operands before the call's own are dropped.
                    ObjectSource::Operand(operand) if is_cut => ObjectSource::Operand(operand - first_operand),
                    holder => holder,
                };
                arguments.push((self.out.stack_register(slot), holder));
                if needs_each {
                    let value = std::mem::take(&mut self.out.stack[slot]);
                    self.out.stack[slot] = self.out.instruction(statement, [value]);
                }
                slot += usize::from(argument.size);
            }
            if needs_each {
                self.out.settle_stack(first);
            }
            let mut operands = self.out.consume(statement, argument_slots(site));
            let sources = std::mem::take(&mut operands.sources);
            if self.analyses.histories() {
                self.compute_call_history(statement, operands, site, is_cut);
            }
            if self.analyses.sources {
                self.compute_call_sources(statement, sources, site, is_cut);
            }
        }
        if is_cut {
            self.path.kept_operands = self.path.operands - first_operand;
        }
        let callee = self.symbols.method(&site.owner, &site.signature);
        let function = match &site.model {
            Model::Lambda(body) => self.symbols.method(&self.class.name, body),
            Model::MethodReference(signature) => self.symbols.method("", signature),
            Model::Reference(target) => self.symbols.method("", &target.signature),
            _ => callee,
        };
        let target = match &site.model {
            Model::Reference(target) => self.symbols.method(&target.owner, &target.signature),
            _ => callee,
        };
        let (parameters, is_stream) = (parameters(site), site.owner.starts_with("java.util.stream."));
        let (holding, shared_state) = (self.holding(site), self.shared_state(site));
        self.path.calls.push_with_id(Call {
            statement,
            kind: site.kind,
            model: site.model.clone(),
            holding,
            shared_state,
            callee,
            signature: self.symbols.methods[callee].1,
            function,
            target,
            target_code: OnceCell::new(),
            is_library: site.owner.starts_with("java."),
            is_stream,
            is_terminal: is_stream && (site.model == Model::Collects || !returns_stage(&site.signature)),
            passes_elements: !["map", "flatMap", "gather"].iter().any(|name| site.signature.starts_with(name)),
            arguments,
            takes_consumer: site.kind != CallKind::Dynamic && parameters.contains(&Parameter::Consumer),
            has_result: site.result_size > 0,
            parameters,
            known_target: None.into(),
        })
    }

    /// A call that names a subclass of `ArrayList` and turns out to be untraced is a call of `ArrayList`.
    fn holding(&self, site: &CallSite) -> Holding {
        if !self.analyses.histories() {
            return Holding::default();
        }
        let is_of_library = |name: &str| is_well_known(name) && name != "java.lang.Object";
        let inherits = site.kind == CallKind::Virtual && !is_well_known(&site.owner);
        let library = inherits.then(|| self.hierarchy.superclass_where(self.loader, &site.owner, is_of_library));
        let owner = library.flatten().unwrap_or(&site.owner);
        Holding::of(owner, &site.signature, &declared_parameters(site), site.kind, &site.model)
    }

    fn shared_state(&mut self, site: &CallSite) -> Option<Place> {
        let (Model::Loads(sharing) | Model::Stores(sharing)) = site.model else { return None };
        let package = site.owner.rsplit_once('.').filter(|_| sharing == Sharing::Package).map(|(package, _)| package);
        Some(Place::Shared(self.symbols.texts.number(package.unwrap_or(&site.owner))))
    }

    fn compute_call_history(&mut self, statement: u32, mut history: Symbolic, site: &CallSite, is_cut: bool) {
        for field in
            self.class.fields.iter().filter(|field| site.model == Model::ReadsFields && field.access & STATIC == 0)
        {
            let field = FieldRef {
                owner: self.class.name.clone(),
                name: field.name.clone(),
                descriptor: field.descriptor.clone(),
            };
            history.add_variable(resolve_field(self.hierarchy, self.symbols, self.loader, &field, false).1);
        }
        let is_static = is_cut && site.kind == CallKind::Static && self.analyses.slices;
        match site.arguments.len() {
            // The one argument already has the site.
            1 if is_cut && site.model != Model::ReadsFields => {
                self.out.copy(self.out.stack_register(self.out.stack.len()), register::CALL)
            }
            _ => self.out.assign(register::CALL, history, Role::Computed, Counts::default()),
        }
        if is_static && site.arguments.is_empty() {
            self.out.copy(register::CALL, register::SITE);
        } else if is_static {
            let site = self.out.consume(statement, 0);
            self.out.assign(register::SITE, site, Role::Computed, Counts::default());
        }
    }

    /// Counts the call's context, and keeps the sources for its result in case it is untraced.
    fn compute_call_sources(&mut self, statement: u32, sources: SourceInputs, site: &CallSite, is_cut: bool) {
        if is_cut && site.result_size > 0 {
            return self.out.gather(register::CALL, Origin::default(), sources, Some(statement));
        }
        self.out.count_context(statement, sources.clone());
        if is_cut {
            self.out.gather(register::CALL, Origin::default(), Vec::new(), None);
        } else {
            self.out.uncut_call_sources = sources;
        }
    }

    pub(super) fn begin_call(&mut self, statement: u32, site: &CallSite, is_resumed: bool) {
        if is_resumed {
            self.out.pop(argument_slots(site));
            self.take_operands(
                site.arguments.iter().filter(|argument| argument.source == Source::Event).count().strict_as(),
            );
            (self.path.inherited_operands, self.path.resumes_after_copy) = (self.path.operands, copies(&site.model));
        } else {
            let call = self.prepare_call(statement, site, false);
            self.out.ops.push(Op::BeginCall { call });
        }
    }

    pub(super) fn finish_call(&mut self, statement: u32, site: &CallSite, is_resumed: bool) {
        self.begin_call(statement, site, is_resumed);
        self.out.before_overwriting(register::RESULT);
        let result = self.holder(site.result);
        self.out.ops.push(Op::FinishCall { result, binds_this: site.kind == CallKind::Delegation });
        // A lambda carries its captured values apart, so that each reaches only its own parameter.
        let given = (!matches!(site.model, Model::Lambda(_))).then(|| Symbolic::in_register(register::RESULT));
        let mut value = self.out.instruction(statement, given);
        value.sources = match is_resumed && self.analyses.sources {
            true => vec![(register::RESULT, Taken::Sources)],
            false => std::mem::take(&mut self.out.uncut_call_sources),
        };
        self.out.push(value, site.result_size);
    }
}

fn argument_slots(site: &CallSite) -> usize {
    site.arguments.iter().map(|argument| usize::from(argument.size)).sum()
}

fn declared_parameters(site: &CallSite) -> Vec<&[u8]> {
    let descriptor = site.signature.find('(').map_or("", |start| &site.signature[start..]);
    MethodDescriptor::parse(descriptor.as_bytes()).map(|parsed| parsed.parameters).unwrap_or_default()
}

fn parameters(site: &CallSite) -> Box<[Parameter]> {
    let is_library = site.owner.starts_with("java.");
    let of_class = |name: &str| match name {
        "java.lang.Object" if is_library => Parameter::Data,
        "java.util.concurrent.CompletionStage" | "java.util.concurrent.CompletableFuture" => Parameter::Future,
        _ if name.starts_with("java.util.function.") && name.ends_with("Consumer") => Parameter::Consumer,
        _ => Parameter::Object,
    };
    let declared = declared_parameters(site).into_iter().map(|parameter| match parameter {
        [b'L', name @ .., b';'] => of_class(&String::from_utf8_lossy(name).replace('/', ".")),
        _ => Parameter::Data,
    });
    site.kind.has_receiver().then(|| of_class(&site.owner)).into_iter().chain(declared).collect()
}
