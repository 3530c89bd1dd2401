//! Adds to the file in which JaCoCo's agent leaves what a JVM has covered. Its readers join all the sessions in it.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

/// A block of the type 1, the magic number and the version of the format.
const HEADER: [u8; 5] = [0x01, 0xC0, 0xC0, 0x10, 0x07];
const SESSION: u8 = 0x10;
const CLASS: u8 = 0x11;

/// Each class has its name with dots, its id and its probes.
pub fn append_coverage<'a>(path: &Path, classes: impl Iterator<Item = (&'a str, u64, &'a [bool])>) -> io::Result<()> {
    let now = u64::try_from(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis()).unwrap_or_default();
    let mut bytes =
        [&HEADER[..], &[SESSION], &java_text("skipped by difa-profile"), &now.to_be_bytes(), &now.to_be_bytes()]
            .concat();
    for (name, id, probes) in classes {
        bytes.extend([&[CLASS][..], &id.to_be_bytes(), &java_text(&name.replace('.', "/"))].concat());
        bytes = postcard::to_extend(&probes.len(), bytes).map_err(io::Error::other)?;
        bytes.extend(
            probes.chunks(8).map(|eight| eight.iter().rev().fold(0, |byte, &is_hit| byte << 1 | u8::from(is_hit))),
        );
    }
    path.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
    let mut file = File::options().create(true).read(true).append(true).open(path)?;
    // Other forks may be writing. This is the kind of lock that Java takes.
    #[cfg(unix)]
    rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::LockExclusive)?;
    #[cfg(not(unix))]
    file.lock()?;
    file.write_all(&bytes)
}

/// As `DataOutput.writeUTF` has it. A class's name is never too long for that.
fn java_text(text: &str) -> Vec<u8> {
    let bytes = cesu8::to_java_cesu8(text);
    [&u16::try_from(bytes.len()).unwrap_or(u16::MAX).to_be_bytes()[..], &bytes].concat()
}
