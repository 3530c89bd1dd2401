//! The native methods of `java.lang.DifaNative` by which a test JVM asks `run` what to skip. Where `run` does not
//! answer, or we fail, the tests run.

use super::boundary::{Owner, Text, text, with_agent};
use crate::jvm::Env;
use az::StrictAs;
use difa_instrument::Hook;
use difa_protocol::{Answer, Candidate, ChoiceNotice, ChoiceQuestion, Execution, Notice, Question, Rank, TestJvm};
use std::path::PathBuf;

/// Between the items of a list, as in `Choice.java`. Unicode keeps it out of texts.
const SEPARATOR: char = '\u{ffff}';

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"addReplacingHook", c"(Ljava/lang/String;Ljava/lang/String;I)V", add_replacing_hook as *const ()),
        (c"isChoosing", c"()Z", is_choosing as _),
        (c"introduce", c"(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Z)V", introduce as _),
        (c"ranks", c"(Ljava/lang/String;)Ljava/lang/String;", ranks as _),
        (c"admits", c"(Ljava/lang/String;)Z", admits as _),
        (c"metAllOf", c"(Ljava/lang/String;)V", met_all_of as _),
        (c"hasWork", c"(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;)Z", has_work as _),
        (c"executionPassed", c"(Ljava/lang/String;)V", execution_passed as _),
        (c"hasSkipped", c"(Ljava/lang/String;)Z", has_skipped as _),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn add_replacing_hook(env: Env, _: Owner, class: Text, method: Text, number: i32) {
    with_agent(|agent| {
        agent.classes.add_hook(Hook {
            class: text(env, &class),
            method: text(env, &method),
            hook_class: "java/lang/DifaFrameworks".into(),
            hook_method: "replaced".into(),
            number: Some(number.strict_as()),
            may_replace: true,
            ..Hook::default()
        })
    });
}

extern "system" fn is_choosing(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.is_choosing)
}

extern "system" fn introduce(env: Env, _: Owner, folder: Text, plugin: Text, description: Text, is_gradle: u8) {
    with_agent(|agent| {
        let folder = path(env, &folder);
        let module = agent.classes.scope.build.as_ref().and_then(|build| build.module(&folder));
        let (plugin, description, parent) = (env.string(&plugin), text(env, &description), crate::process::parent());
        let jvm = TestJvm { folder, module, plugin, description, parent, is_gradle_worker: is_gradle != 0 };
        agent.link.deny_being_test();
        agent.link.send(Notice::Choice(ChoiceNotice::Introduction(jvm)));
    });
}

/// The ranks, apart by spaces, with -1 for none; or null.
extern "system" fn ranks<'call>(env: Env<'call>, _: Owner, candidates: Text) -> Text<'call> {
    let question = || ChoiceQuestion::Ranks(text(env, &candidates).split(SEPARATOR).map(candidate).collect());
    let Some(Answer::Ranks(ranks)) = ask(question) else { return Text::default() };
    let number = |rank: Option<Rank>| rank.map_or(-1, |rank| rank.try_into().unwrap_or(i32::MAX)).to_string();
    env.new_string(&ranks.into_iter().map(number).collect::<Vec<_>>().join(" "))
}

extern "system" fn admits(env: Env, _: Owner, test: Text) -> bool {
    ask(|| ChoiceQuestion::Admits(text(env, &test))) != Some(Answer::Verdict(false))
}

extern "system" fn met_all_of(env: Env, _: Owner, written: Text) {
    tell(|| ChoiceNotice::MetAllOf(candidate(&text(env, &written))));
}

extern "system" fn has_work(env: Env, _: Owner, folder: Text, reports: Text, settings: Text, files: Text) -> bool {
    let files = || text(env, &files).split(SEPARATOR).map(PathBuf::from).collect();
    let execution = || Execution {
        folder: path(env, &folder),
        reports: env.string(&reports).map(PathBuf::from),
        settings: text(env, &settings),
        files: files(),
    };
    ask(|| ChoiceQuestion::HasWork(execution())) != Some(Answer::Verdict(false))
}

extern "system" fn execution_passed(env: Env, _: Owner, folder: Text) {
    tell(|| ChoiceNotice::ExecutionPassed(path(env, &folder)));
}

extern "system" fn has_skipped(env: Env, _: Owner, folder: Text) -> bool {
    ask(|| ChoiceQuestion::HasSkipped(path(env, &folder))) == Some(Answer::Verdict(true))
}

fn ask(question: impl FnOnce() -> ChoiceQuestion) -> Option<Answer> {
    with_agent(|agent| agent.link.ask(Question::Choice(question())))
}

fn tell(notice: impl FnOnce() -> ChoiceNotice) {
    with_agent(|agent| agent.link.send(Notice::Choice(notice())));
}

/// Its first letter is that of its kind.
fn candidate(written: &str) -> Candidate {
    let name = written[1..].to_owned();
    match &written[..1] {
        "I" => Candidate::Invocations(name),
        "D" => Candidate::Disabled(name),
        "W" => Candidate::Whole(name),
        "C" => Candidate::Class(name),
        _ => Candidate::Test(name),
    }
}

fn path(env: Env, folder: &Text) -> PathBuf {
    let path = PathBuf::from(text(env, folder));
    dunce::canonicalize(&path).unwrap_or(path)
}
