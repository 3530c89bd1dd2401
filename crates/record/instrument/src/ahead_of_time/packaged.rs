//! Ahead-of-time instrumentation.
//!
//! The probed class and its plan ride in an attribute of the original, and the agent only links them. So the class
//! still runs without the agent, and a later agent with other probes can start again from the original.

use crate::rewrite::{Instrumented, instrument};
use difa_classfile::{ClassFile, Error, Result};
use difa_model::{RULES_VERSION, UntracedMethod};
use difa_trace::{Detail, FORMAT_VERSION};
use xxhash_rust::xxh3::xxh3_64;

/// Its body is the XXH3 of the rest (little-endian), then postcard of a [`Stamp`] and an [`Instrumented`].
const ATTRIBUTE: &str = "difa.Instrumented";

/// The probes hold only for this program's version, the two format versions, the detail and the original's checksum.
type Stamp<'a> = (&'a str, u32, u32, Detail, u64);

fn stamp(detail: Detail, original: &[u8]) -> Stamp<'static> {
    (env!("CARGO_PKG_VERSION"), FORMAT_VERSION, RULES_VERSION, detail, xxh3_64(original))
}

/// Returns the class with its probed form inside, and the methods that could not take probes.
pub fn package(class: &ClassFile, detail: Detail) -> Result<(Vec<u8>, Vec<UntracedMethod>)> {
    if Packaged::is(class) {
        return Err(Error::Unsupported("it is already instrumented: start from the original"));
    }
    let instrumented = instrument(class, detail)?;
    let body = postcard::to_stdvec(&(stamp(detail, class.bytes), &instrumented)).expect("plans serialise");
    let mut edit = class.edit();
    edit.attribute =
        Some((edit.constants.utf8(ATTRIBUTE.as_bytes()), [&xxh3_64(&body).to_le_bytes()[..], &body].concat()));
    Ok((class.write(&edit)?, instrumented.untraced))
}

/// What [`package`] put into a class.
pub struct Packaged {
    /// The class as it was before. If another tool has rewritten it since, the class as it is.
    pub original: Vec<u8>,
    /// `None` if the probes do not fit this agent, detail or original.
    pub instrumented: Option<Instrumented>,
}

impl Packaged {
    pub fn is(class: &ClassFile) -> bool {
        class.attribute(ATTRIBUTE).is_some()
    }

    pub fn open(class: &ClassFile, detail: Detail) -> Option<Self> {
        let attribute = class.attribute(ATTRIBUTE)?.rest();
        let original = class.without_appended_attribute(ATTRIBUTE).unwrap_or_else(|| class.bytes.to_vec());
        let instrumented = attribute.split_first_chunk().and_then(|(checksum, body)| {
            let (found, rest) = postcard::take_from_bytes::<Stamp>(body).ok()?;
            let fits = u64::from_le_bytes(*checksum) == xxh3_64(body) && found == stamp(detail, &original);
            fits.then(|| postcard::from_bytes(rest).ok())?
        });
        let instrumented = instrumented.filter(|found: &Instrumented| found.plan.check(detail).is_ok());
        Some(Self { original, instrumented })
    }
}
