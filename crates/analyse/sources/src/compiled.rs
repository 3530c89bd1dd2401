//! The classes in a folder, whether or not they ever ran.

use crate::files::Files;
use anyhow::{Context, Result};
use difa_classfile::ClassFile;
use difa_model::ClassInfo;
use std::path::Path;

/// Those that a class loader would find there: each must lie in the folder of its package.
pub fn classes_in(folder: &Path) -> Result<Vec<ClassInfo>> {
    let (mut files, mut classes) = (Files::open(folder, "class")?, Vec::new());
    for name in std::mem::take(&mut files.names) {
        let Some(expected) = name.strip_suffix(".class") else { continue };
        let described = ClassFile::parse(&files.read(&name)?).and_then(|class| difa_instrument::describe(&class));
        let class = described.with_context(|| format!("cannot read {}", files.place(&name)))?;
        classes.extend((class.name == expected.replace('/', ".")).then_some(class));
    }
    Ok(classes)
}
