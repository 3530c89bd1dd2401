//! Starts each target's corpus from the frozen samples.

use std::path::Path;

fn main() -> std::io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (target, _, seed) in difa_fuzz::targets(&root.join("../fixtures/formats/v1")) {
        let corpus = root.join("corpus").join(target);
        std::fs::create_dir_all(&corpus)?;
        std::fs::write(corpus.join("frozen"), seed)?;
    }
    Ok(())
}
