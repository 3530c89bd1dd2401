//! What planning knows of the class around a method.

use crate::structure::names::dotted;
use az::StrictAs;
use difa_classfile::{ClassFile, Constant, Member, MemberRef, MethodDescriptor, Result, access, text};
use difa_trace::{CallKind, Detail, FieldRef};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct ClassContext<'c, 'a> {
    pub class: &'c ClassFile<'a>,
    pub detail: Detail,
    /// By method.
    pub is_traced: Vec<bool>,
    pub bootstrap_methods: Vec<(u16, Vec<u16>)>,
    pub fields: Vec<FieldRef>,
    /// By field: its flags, if this class declares it.
    field_flags: Vec<Option<u16>>,
    field_of_constant: FxHashMap<u16, u32>,
    method_named: FxHashMap<(&'a [u8], &'a [u8]), usize>,
    /// Its own methods that are bodies of its lambdas, or that it makes references to.
    handled: FxHashSet<(&'a [u8], &'a [u8])>,
    /// Those of them that stand for a consumer, with how many arguments it is called with.
    consumers: FxHashMap<NameAndDescriptor<'a>, usize>,
}

impl<'c, 'a> ClassContext<'c, 'a> {
    pub fn new(class: &'c ClassFile<'a>, detail: Detail, is_traced: Vec<bool>) -> Result<Self> {
        let bootstrap_methods = class.bootstrap_methods()?;
        let handles = bootstrap_methods.iter().flat_map(|(_, arguments)| arguments).filter_map(|&argument| {
            let Constant::MethodHandle { member, .. } = class.pool.get(argument) else { return None };
            class.pool.member(member).ok().filter(|member| member.owner == class.name)
        });
        let consumers = bootstrap_methods.iter().filter_map(|(_, arguments)| consumer_made_with(class, arguments));
        Ok(Self {
            consumers: consumers.collect(),
            handled: handles.map(|member| (member.name, member.descriptor)).collect(),
            class,
            detail,
            is_traced,
            bootstrap_methods,
            fields: Vec::new(),
            field_flags: Vec::new(),
            field_of_constant: FxHashMap::default(),
            method_named: class.methods.iter().map(|method| (method.name, method.descriptor)).zip(0..).collect(),
        })
    }

    /// A field's index in the plan, and its flags if this class declares it.
    pub fn field(&mut self, constant: u16, field: MemberRef) -> (u32, Option<u16>) {
        let index = *self.field_of_constant.entry(constant).or_insert_with(|| {
            let (name, descriptor) = (text(field.name).into(), text(field.descriptor).into());
            self.fields.push(FieldRef { owner: dotted(field.owner), name, descriptor });
            let mut own_fields = self.class.fields.iter().filter(|_| field.owner == self.class.name);
            let declared = own_fields.find(|own| (own.name, own.descriptor) == (field.name, field.descriptor));
            self.field_flags.push(declared.map(|own| own.access));
            (self.fields.len() - 1).strict_as()
        });
        (index, self.field_flags[index as usize])
    }

    /// Unknown for another class's field, as we never load a class to find out.
    pub fn is_volatile(&self, field: u32) -> Option<bool> {
        self.field_flags[field as usize].map(|flags| flags & access::VOLATILE != 0)
    }

    /// Whether a method is the body of a lambda, or may be that of a `Function`, `Supplier` or `Callable`, or is
    /// `toString`.
    pub fn is_function(&self, index: usize) -> bool {
        let Member { name, descriptor, .. } = self.class.methods[index];
        let is_generic = matches!(
            (name, descriptor.strip_suffix(b"Ljava/lang/Object;")),
            (b"apply", Some(_)) | (b"get" | b"call", Some(b"()"))
        );
        let is_to_string = matches!((name, descriptor), (b"toString", b"()Ljava/lang/String;"));
        is_generic || is_to_string || self.handled.contains(&(name, descriptor))
    }

    /// How many of a method's last parameters a library may hand its elements to. The others were captured.
    pub fn consumed_parameters(&self, index: usize) -> usize {
        let Member { name, descriptor, .. } = self.class.methods[index];
        self.consumers.get(&(name, descriptor)).copied().unwrap_or(0)
    }

    /// The index of the traced method of this class that a call names, if it names one.
    pub fn own_traced_method(&self, method: MemberRef) -> Option<usize> {
        let own = self.method_named.get(&(method.name, method.descriptor)).filter(|_| method.owner == self.class.name);
        own.copied().filter(|&index| self.is_traced[index])
    }

    /// Whether the call names a traced method of this class that nothing can override.
    pub fn always_reaches_traced_code(&self, method: MemberRef, kind: CallKind) -> bool {
        self.own_traced_method(method).is_some_and(|index| {
            let flags = self.class.methods[index].access | self.class.access & access::FINAL;
            let is_sealed = flags & (access::PRIVATE | access::STATIC | access::FINAL) != 0;
            kind != CallKind::Virtual || is_sealed
        })
    }
}

type NameAndDescriptor<'a> = (&'a [u8], &'a [u8]);

/// `arguments` are those of a bootstrap method. `LambdaMetafactory` takes the interface's method type, then the body.
fn consumer_made_with<'a>(class: &ClassFile<'a>, arguments: &[u16]) -> Option<(NameAndDescriptor<'a>, usize)> {
    const METHOD_TYPE: u8 = 16;
    let Constant::Named { tag: METHOD_TYPE, text } = class.pool.get(*arguments.first()?) else { return None };
    let Constant::MethodHandle { member, .. } = class.pool.get(*arguments.get(1)?) else { return None };
    let body = class.pool.member(member).ok().filter(|body| body.owner == class.name)?;
    let called_as = MethodDescriptor::parse(class.pool.utf8(text).ok()?).ok().filter(|it| it.result == b"V")?;
    Some(((body.name, body.descriptor), called_as.parameters.len()))
}
