//! Puts probes into every class of a jar, for `scripts/verify_rewriting.py`: `rewrite DETAIL INPUT OUTPUT`.
//!
//! Prints `untraced`, the name and the reason for each method that could not take probes, then `total` with the counts
//! of classes and traced methods.

use anyhow::{Context, Result, bail, ensure};
use difa_instrument::{ClassFile, instrument};
use difa_trace::Detail;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [detail, input, output] = &arguments[..] else { bail!("usage: rewrite DETAIL INPUT OUTPUT") };
    let details = [Detail::Calls, Detail::Branches, Detail::Accesses, Detail::Receivers, Detail::Flows];
    let detail = details.into_iter().find(|known| format!("{known:?}") == *detail).context("unknown detail")?;
    let mut input = ZipArchive::new(BufReader::new(File::open(input)?))?;
    let mut output = ZipWriter::new(BufWriter::new(File::create(output)?));
    let (mut classes, mut methods) = (0, 0);
    for index in 0..input.len() {
        let (mut entry, mut bytes) = (input.by_index(index)?, Vec::new());
        let name = entry.name().to_owned();
        // The script's stand-in for the probes is an object, so Object's constructor cannot call it.
        if !name.ends_with(".class") || name.ends_with("module-info.class") || name == "java/lang/Object.class" {
            continue;
        }
        entry.read_to_end(&mut bytes)?;
        let class = ClassFile::parse(&bytes).with_context(|| name.clone())?;
        ensure!(class.write(&class.edit())? == bytes, "{name} changes when it is written without an edit");
        let instrumented = instrument(&class, detail).with_context(|| name.clone())?;
        instrumented.plan.check(detail).map_err(anyhow::Error::msg).with_context(|| name.clone())?;
        instrumented.untraced.iter().for_each(|method| println!("untraced\t{}\t{}", method.name, method.reason));
        output.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        output.write_all(&instrumented.link(1))?;
        (classes, methods) = (classes + 1, methods + instrumented.plan.methods.len());
    }
    output.finish()?.flush()?;
    println!("total\t{classes}\t{methods}");
    Ok(())
}
