//! Names as the rest of the project writes them.

use difa_classfile::text;

/// `a/b/C` as `a.b.C`.
pub fn dotted(name: &[u8]) -> String {
    text(name).replace('/', ".")
}

pub fn signature(name: &[u8], descriptor: &[u8]) -> String {
    [text(name), text(descriptor)].concat()
}
