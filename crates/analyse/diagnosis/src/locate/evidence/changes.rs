//! What has changed since the test last passed.

use super::finding::{Finding, by_method};
use crate::checks::{Class, Code, Run};
use crate::locate::signals::Signal;
use anyhow::Result;
use difa_model::TestHeader;

pub fn measure(findings: &mut [Finding], run: &Run, code: &Code, header: &TestHeader) -> Result<()> {
    for (method, findings) in by_method(findings) {
        let (now, signature) = (run.class_of(method), &run.names.methods[method as usize].signature);
        let earlier = header
            .passed_with
            .iter()
            .map(|(class, build)| (class.as_str(), *build))
            .find(|&(class, build)| class == now.info.name && code.store.has_class(build));
        let Some(then) = earlier.map(|(_, build)| code.class(build)).transpose()? else { continue };
        let checksum = |class: &Class| class.info.method(signature).map(|method| method.checksum);
        if checksum(now) != checksum(&then) {
            let (old_lines, new_lines) = (then.line_shapes(signature), now.line_shapes(signature));
            for Finding { candidate, signals, .. } in findings {
                let shape = new_lines.get(&candidate.statement.place);
                signals.set(Signal::ChangedMethod, true);
                signals
                    .set(Signal::ChangedLine, !old_lines.is_empty() && !old_lines.values().any(|it| Some(it) == shape));
            }
        }
    }
    Ok(())
}
