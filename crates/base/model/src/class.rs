use crate::Checksum;
use serde::{Deserialize, Serialize};

/// One build of a class: what later commands need of it, so that they work without the class file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClassInfo {
    /// With dots, as are the other class names here.
    pub name: String,
    /// Of the whole class file.
    pub checksum: Checksum,
    /// Of the flags, supertypes, annotations and other class attributes, without debug data or nested-class lists.
    pub declaration_checksum: Checksum,
    pub source_file: Option<String>,
    pub superclass: Option<String>,
    pub interfaces: Vec<String>,
    pub fields: Vec<FieldInfo>,
    pub methods: Vec<MethodInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldInfo {
    pub name: String,
    pub descriptor: String,
    pub access: u16,
    /// Of the flags, annotations and constant value.
    pub checksum: Checksum,
    /// Whether it has a constant value, which compilers copy into the code that uses it.
    pub is_constant: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MethodInfo {
    /// Name and descriptor, such as `run(I)V`.
    pub signature: String,
    pub access: u16,
    /// Of the flags, annotations and code, whatever the layout of the constant pool.
    pub checksum: Checksum,
    /// As `checksum`, plus what feature names are made of: offsets, line numbers and names of locals.
    pub checksum_with_debug_data: Checksum,
    /// In order of offset; empty for abstract and native methods.
    pub blocks: Vec<BlockInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockInfo {
    pub offset: u16,
    /// The source lines of its instructions in order, without immediate repeats. The last is that of `end`.
    pub lines: Vec<u16>,
    pub end: BlockEnd,
}

/// How a block ends. Targets are offsets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum BlockEnd {
    /// Goes on to one block, or for `ret` to one of several.
    Jump(Vec<u16>),
    Conditional {
        taken: u16,
        not_taken: u16,
    },
    /// The distinct targets, the default first.
    Switch(Vec<u16>),
    /// A return or `athrow`.
    Exit,
}

impl BlockEnd {
    pub fn targets(&self) -> Vec<u16> {
        match self {
            Self::Jump(targets) | Self::Switch(targets) => targets.clone(),
            Self::Conditional { taken, not_taken } => vec![*taken, *not_taken],
            Self::Exit => Vec::new(),
        }
    }
}

impl ClassInfo {
    /// From the root of the sources, such as `a/b/Outer.java`.
    pub fn source_path(&self) -> String {
        let path = self.name.replace('.', "/");
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let outermost = || format!("{}.java", name.split('$').next().unwrap_or(name));
        format!("{folder}{}", self.source_file.clone().unwrap_or_else(outermost))
    }

    pub fn method(&self, signature: &str) -> Option<&MethodInfo> {
        self.methods.iter().find(|method| method.signature == signature)
    }
}
