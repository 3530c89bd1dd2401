//! A program does the same with the agent as without it.

use crate::support::{Finished, Jdk, QUICK_START, Shared, Snapshot, Workspace, fixture, libraries};
use std::path::Path;

/// One for each kind of probes.
const PROFILES: [&str; 5] = ["mc", "bbe", "dup", "full", "full,values"];

impl Workspace {
    /// The JVM arguments that record the whole process as `test`.
    pub fn agent_arguments(&self, test: &str, options: &[&str]) -> Vec<String> {
        shlex::split(&self.difa(&[&["agent", "--test", test], options].concat()).succeeds().stdout).unwrap()
    }

    pub fn java(&self, jdk: &Jdk, agents: &[String], arguments: &[&str]) -> Finished {
        Finished::of(self.command(&jdk.tool("java")).args(QUICK_START.split(' ')).args(agents).args(arguments))
    }

    fn tool(&self, name: &str, line: &str) {
        Finished::of(self.command(name).arg("-J-XX:TieredStopAtLevel=1").args(line.split(' '))).succeeds();
    }

    /// A test's rows, sorted.
    pub fn rows(&self, test: &str, options: &[&str]) -> Vec<String> {
        let shown = self.difa(&[&["show", test, "--format", "tsv"], options].concat()).succeeds();
        let mut rows: Vec<_> = shown.stdout.lines().map(str::to_owned).collect();
        rows.sort();
        rows
    }

    #[track_caller]
    fn assert_entered(&self, test: &str, method: &str) {
        let rows = self.rows(test, &["--profile", "mc"]);
        assert!(rows.iter().any(|row| row.contains(method)), "{method} is not in {rows:#?}");
    }

    /// Runs without the agent and then with it, as the test `t`. Gives the plain run, and the agent's last warnings.
    #[track_caller]
    fn assert_unchanged(&self, jdk: &Jdk, options: &[&[&str]], arguments: &[&str]) -> (Finished, String) {
        let (plain, mut warnings) = (self.java(jdk, &[], arguments), String::new());
        for options in options {
            let traced = self.java(jdk, &self.agent_arguments("t", options), arguments);
            let (ours, theirs): (String, String) =
                traced.stderr.split_inclusive('\n').partition(|line| line.starts_with("difa-profile: "));
            assert_eq!(theirs, plain.stderr, "{jdk:?} {options:?}");
            assert_eq!((traced.status, &traced.stdout), (plain.status, &plain.stdout), "{jdk:?} {options:?}");
            warnings = ours;
        }
        (plain, warnings)
    }

    /// As [`Self::assert_unchanged`] for each of `profiles`, and the profile must be whole.
    #[track_caller]
    fn assert_traced_whole(&self, jdk: &Jdk, profiles: &[&str], arguments: &[&str]) -> Finished {
        let options: Vec<_> = profiles.iter().map(|profile| ["--profile", profile]).collect();
        let (plain, warnings) = self.assert_unchanged(jdk, &Vec::from_iter(options.iter().map(|o| &o[..])), arguments);
        assert_eq!(warnings, "", "{jdk:?}");
        assert!(self.tests()[0].ends_with(" ok"));
        plain
    }
}

pub fn compiled_for_java_8(sources: &str, options: &[&str]) -> Workspace {
    Workspace::new().and_classes(sources, &[&["--release", "8"], options].concat())
}

#[test]
fn constructors_lambdas_reflection_and_null_messages() {
    let workspace = compiled_for_java_8("safety/java8", &[]);
    for jdk in Jdk::all() {
        let plain = workspace.assert_traced_whole(&jdk, &PROFILES, &["-cp", "classes", "Classic"]);
        plain.exits_with(1).says("IllegalArgumentException: weight -4");
        workspace.assert_entered("t", "Classic$Saved.add(I)V\t40");
    }
}

#[test]
fn null_messages_without_debug_data() {
    let workspace = compiled_for_java_8("safety/java8", &["-g:none"]);
    let plain = workspace.assert_traced_whole(&Jdk::default(), &["full"], &["-cp", "classes", "Classic"]);
    assert!(plain.stdout.contains("because \"<local4>\" is null"), "{}", plain.stdout);
}

#[test]
fn records_sealed_types_and_hidden_classes() {
    let workspace = Workspace::with_classes("safety/java17");
    for jdk in [Some(Jdk::default()), Jdk::version(25)].iter().flatten() {
        workspace.assert_traced_whole(jdk, &["bbe", "full"], &["-cp", "classes", "Modern"]).exits_with(3);
    }
}

#[test]
fn patterns_and_statements_before_super() {
    let Some(jdk) = Jdk::version(25) else { return };
    let workspace = Workspace::new();
    workspace.compile(&jdk, &fixture("safety/java25"), "classes", &[]);
    workspace.assert_traced_whole(&jdk, &PROFILES, &["-cp", "classes", "Newest"]).exits_with(1).says("negative");
}

#[test]
fn bytecode_that_javac_does_not_write_and_methods_too_large() {
    let asm = libraries(&["asm-9"]);
    let workspace = compiled_for_java_8("safety/bytecode", &["-cp", &asm]);
    workspace.java(&Jdk::default(), &[], &["-cp", &format!("classes:{asm}"), "Generate", "classes"]).succeeds();
    let arguments = ["-cp", "classes", "CallAll", "Ancient", "Odd", "Crowded"];
    for jdk in Jdk::all() {
        let (plain, warnings) = workspace.assert_unchanged(&jdk, &[&["--profile", "bbe"], &[]], &arguments);
        plain.succeeds();
        let expected = "difa-profile: Odd.huge(I)I is not traced: with probes its code would pass 65,535 bytes\n\
                        difa-profile: Crowded.greedy(I)I is not traced: the constant pool is full\n";
        assert_eq!(warnings, expected);
        for method in ["Ancient.subroutines", "Ancient.farJumps", "Odd.farJumps", "Crowded.small"] {
            workspace.assert_entered("t", &format!("{method}(I)I\t2"));
        }
    }
    workspace
        .difa_line("run --profile full --test t -- java -cp classes CallAll Dynamic")
        .succeeds()
        .says("Odd.huge(I)I: with probes");
    workspace.assert_entered("t", "Odd.small(I)I\t1");
    let header = difa_store::Store::open(&workspace.path(".difa")).unwrap().header("t").unwrap();
    assert_eq!(header.untraced[0].name, "Odd.huge(I)I");
}

/// Asserts that the JIT compiler of `level` compiles each of `methods`, with the agent's arguments.
fn assert_compiled(workspace: &Workspace, jdk: &Jdk, level: u32, program: &[&str], methods: &[&str]) {
    let compiler = if level == 1 { "-XX:+TieredCompilation" } else { "-XX:-TieredCompilation" };
    let stop = format!("-XX:TieredStopAtLevel={level}");
    let mut flags = workspace.agent_arguments("t", &[]);
    flags.extend([compiler, &stop, "-Xbatch", "-XX:CompileThreshold=200", "-XX:+PrintCompilation"].map(String::from));
    flags.push("-XX:CompileCommand=quiet".into());
    flags.extend(methods.iter().map(|method| format!("-XX:CompileCommand=compileonly,{method}")));
    let log = workspace.java(jdk, &flags, program).succeeds().stdout;
    let is_ours = |line: &&str| methods.iter().any(|method| line.contains(method));
    let log = log.lines().filter(is_ours).collect::<Vec<_>>().join("\n");
    let is_compiled = |method: &&str| log.contains(&format!("{method} ("));
    assert!(
        methods.iter().all(is_compiled) && !log.contains("SKIPPED") && !log.contains("not compilable"),
        "{jdk:?}, level {level}:\n{log}"
    );
}

#[test]
fn objects_die_as_without_the_agent() {
    let workspace = compiled_for_java_8("safety/limits", &[]);
    for jdk in Jdk::all() {
        let plain = workspace.assert_traced_whole(&jdk, &["full"], &["-cp", "classes", "Lifetimes"]).succeeds();
        assert_eq!(plain.stdout.matches("died").count(), 5, "{}", plain.stdout);
    }
}

#[test]
fn a_program_that_exhausts_the_stack_and_the_heap_goes_on() {
    let workspace = compiled_for_java_8("safety/limits", &[]);
    for jdk in Jdk::all() {
        let arguments = ["-Xss256k", "-Xmx24m", "-cp", "classes", "Exhaustion"];
        let (plain, warnings) = workspace.assert_unchanged(&jdk, &[&["--profile", "mc"], &[]], &arguments);
        plain.succeeds();
        assert!(warnings.contains("the profile of t is incomplete") && !warnings.contains("failed"), "{warnings}");
        workspace.assert_entered("t", "Exhaustion.afterwards()V\t1");
    }
}

#[test]
fn both_jit_compilers_take_probed_methods() {
    let workspace = compiled_for_java_8("safety/limits", &[]);
    for jdk in Jdk::all() {
        for level in [1, 4] {
            assert_compiled(&workspace, &jdk, level, &["-cp", "classes", "Hot"], &["Hot::locked", "Hot::large"]);
        }
    }
}

#[test]
fn a_class_that_loads_at_the_edge_of_the_stack_is_reported() {
    let workspace = Workspace::with_api_and_classes("safety/edge", &[]);
    let run = workspace.difa_line("run --profile full -- java -Xint -Xss256k -cp classes Edge").succeeds();
    run.says("not traced (1):\n  Edge$Late: it was loaded when the stack or the heap had no room");
    assert_eq!(workspace.tests(), ["later pass ok", "overflows pass incomplete"]);
    let header = difa_store::Store::open(&workspace.path(".difa")).unwrap().header("later").unwrap();
    assert_eq!(header.untraced[0].name, "Edge$Late");
}

#[test]
fn a_security_manager_needs_a_grant() {
    let workspace = compiled_for_java_8("safety/limits", &[]);
    let run = "run --profile full --test t -- java -Djava.security.manager -Djava.security.policy=policy -cp classes Lifetimes";
    workspace.difa_line(run).exits_with(125).says("grant java.security.AllPermission to difa-agent.jar");
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("difa-cache/-");
    let grant = format!("grant codeBase \"file:{}\" {{ permission java.security.AllPermission; }};", cache.display());
    workspace.write("policy", grant);
    workspace.difa_line(run).succeeds();
    assert_eq!(workspace.tests(), ["t pass ok"]);
}

/// `classes` has `Host`; `old` and `new` have a `Plugin` each; `app.jar` is signed, and has both as two releases.
pub static SIGNED_MULTI_RELEASE_JAR: Shared<Snapshot> = Shared::new(|| {
    let workspace = compiled_for_java_8("safety/loading/host", &[]);
    for version in ["old", "new"] {
        workspace.compile(
            &Jdk::default(),
            &fixture("safety/loading/versions").join(version),
            version,
            &["--release", "8"],
        );
    }
    workspace.write("classes/notes.txt", "a resource");
    workspace.tool("jar", "-c -f app.jar -e Host -C classes . -C old . --release 9 -C new .");
    workspace.tool("keytool", "-genkeypair -keystore keys -storepass unused -alias a -dname CN=a -keyalg EC");
    workspace.tool("jarsigner", "-keystore keys -storepass unused app.jar a");
    workspace.snapshot()
});

#[test]
fn loaders_and_signed_multi_release_jars() {
    let workspace = SIGNED_MULTI_RELEASE_JAR.restore();
    for jdk in Jdk::all() {
        let plain = workspace.assert_traced_whole(&jdk, &["full"], &["-jar", "app.jar", "old", "new"]).succeeds();
        assert!(
            plain.stdout.contains("signed: true\nold 1, signed: false\nunloaded: true\nnew 5 1"),
            "{}",
            plain.stdout
        );
        workspace.assert_entered("t", "Plugin.toString()Ljava/lang/String;\t3");
    }
}

#[test]
fn named_modules() {
    let workspace = Workspace::new();
    workspace.compile(&Jdk::default(), &fixture("safety/loading/module"), "module", &[]);
    for jdk in [Some(Jdk::default()), Jdk::version(25)].iter().flatten() {
        workspace.assert_traced_whole(jdk, &["full"], &["-p", "module", "-m", "app/app.Main"]).succeeds();
        workspace.assert_entered("t", "app.Main.main");
    }
}

/// Compiles with `compiler`, a class in `tools` and its options, and runs `main` with the language's library traced too.
fn check_language(source: &str, tools: &[&str], compiler: &[&str], library: &str, main: &str) -> (Workspace, String) {
    let (workspace, source) = (Workspace::new(), fixture("safety/languages").join(source));
    std::fs::create_dir(workspace.path("classes")).unwrap();
    let tools = libraries(tools);
    let compile = [&["-cp", &tools], compiler, &["-d", "classes", source.to_str().unwrap()]].concat();
    workspace.java(&Jdk::default(), &[], &compile).succeeds();
    let class_path = format!("classes:{}", libraries(&[library]));
    workspace.assert_traced_whole(&Jdk::default(), &["full"], &["-cp", &class_path, main]).succeeds();
    (workspace, class_path)
}

#[test]
fn kotlin() {
    let library = libraries(&["kotlin-stdlib-2"]);
    let compiler = ["org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect", "-cp", &library];
    let (workspace, class_path) =
        check_language("Program.kt", &["kotlin", "trove", "annotations"], &compiler, "kotlin-stdlib-2", "ProgramKt");
    workspace.assert_entered("t", "ProgramKt.gather(Lkotlin/coroutines/Continuation;)Ljava/lang/Object;\t4");
    for level in [1, 4] {
        assert_compiled(&workspace, &Jdk::default(), level, &["-cp", &class_path, "ProgramKt"], &["ProgramKt::locked"]);
    }
}

#[test]
fn groovy() {
    let compiler = ["org.codehaus.groovy.tools.FileSystemCompiler"];
    let (workspace, _) = check_language("Program.groovy", &["groovy"], &compiler, "groovy", "Program");
    workspace.assert_entered("t", "Dog.<init>(Ljava/lang/Object;)V\t2");
}

#[test]
fn scala() {
    let compiler = ["scala.tools.nsc.Main", "-usejavacp"];
    let (workspace, _) = check_language("Program.scala", &["scala"], &compiler, "scala-library", "Program");
    workspace.assert_entered("t", "Counter.<init>(I)V\t11");
}
