//! A Spring Boot application under Failsafe, started by the build and from its executable jar.

use super::methods_of;
use crate::support::history;
use crate::support::project::Project;

const GATE: &str = "difa-profile run --affected -- mvn -B verify";

history! { boot: Project::new("packaged") => a_request_counts_for_its_test, a_handler_selects_only_its_callers }

fn a_request_counts_for_its_test(project: &mut Project) {
    project.run(GATE).says("Ran 4 tests");
    for class in ["StartedIT", "JarIT"] {
        assert_eq!(methods_of(project, &format!("shop.{class}#stock"), "shop.Shop"), "stock");
    }
}

fn a_handler_selects_only_its_callers(project: &mut Project) {
    project.0.edit("src/main/java/shop/Shop.java", "\"10\"", "\"11\"");
    let finished = project.finish(GATE).exits_with(1).says("Ran 2 tests and skipped 2");
    finished.says("shop.JarIT#price: fail").says("shop.StartedIT#price: fail");
}
