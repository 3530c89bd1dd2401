//! The connection to the `run` that launched the JVM. Without one, problems go to standard error.

use crate::jvm;
use crate::sync::locked;
use difa_protocol::{Answer, Notice, Order, Question, Receiver, Sender};
use std::io::Write;
use std::path::Path;
use std::sync::mpsc;
use std::sync::{Arc, Mutex, Once};

pub struct Link {
    /// `None` if there is no `run`, or it has released us.
    notices: Mutex<Option<Sender<Notice>>>,
    /// Held from a question to its answer.
    answers: Mutex<mpsc::Receiver<Answer>>,
    denial: Once,
    last_problem: Mutex<String>,
}

impl Link {
    pub fn open(address: Option<&Path>, jvm: u64) -> Result<Arc<Self>, String> {
        let (answered, answers) = mpsc::channel();
        let (notices, answers, last_problem) = (Mutex::new(None), Mutex::new(answers), Mutex::default());
        let link = Arc::new(Self { notices, answers, denial: Once::new(), last_problem });
        let Some(address) = address else { return Ok(link) };
        let (notices, orders, group) = greet(address, jvm).map_err(|error| {
            format!(
                "cannot reach `difa-profile run` at {} ({error}): it has ended, or this JVM runs as another user or in \
                 a container. Attach the agent with the arguments that `difa-profile agent` prints",
                address.display()
            )
        })?;
        *locked(&link.notices) = Some(notices);
        let follower = link.clone();
        crate::sync::spawn("difa-link", move || follower.follow(orders, &answered, group))?;
        Ok(link)
    }

    fn follow(&self, orders: Receiver<Order>, answered: &mpsc::Sender<Answer>, group: Option<u32>) {
        for order in orders {
            match order {
                Order::Answer(answer) => drop(answered.send(answer)),
                Order::RollCall => self.send(Notice::Present),
                Order::Stop => jvm::exit_in_order(group),
                Order::Kill => jvm::kill(None),
                Order::Release => return *locked(&self.notices) = None,
            }
        }
        jvm::kill(group)
    }

    fn try_send(&self, notice: &Notice) -> bool {
        locked(&self.notices).as_mut().is_some_and(|notices| notices.send(notice).is_ok())
    }

    /// For a problem that the JVM also prints itself, where a build tool may hide it.
    pub fn report_to_run(&self, problem: &str) {
        self.try_send(&Notice::Failure(problem.to_owned()));
    }

    pub fn send(&self, notice: Notice) {
        if self.try_send(&notice) {
            return;
        }
        let problem = match notice {
            Notice::Failure(problem) => problem,
            Notice::TestUnsaved { name, cause } => format!("{name} is not saved: {cause}"),
            Notice::Untraced(method) => format!("{} is not traced: {}", method.name, method.reason),
            Notice::TestSaved { name, incomplete: Some(reason), .. } => {
                format!("the profile of {name} is incomplete: {reason}")
            }
            _ => return,
        };
        // The process's test is saved twice, the second time with its exit status.
        if std::mem::replace(&mut *locked(&self.last_problem), problem.clone()) != problem {
            // Standard error may be closed, and that must not become a panic.
            let _ = writeln!(std::io::stderr(), "difa-profile: {problem}");
        }
    }

    /// `None` if nobody listens.
    pub fn ask(&self, question: Question) -> Option<Answer> {
        let answers = locked(&self.answers);
        self.send(Notice::Question(question));
        answers.recv().ok()
    }

    pub fn deny_being_test(&self) {
        self.denial.call_once(|| self.send(Notice::NotATest));
    }

    /// `name`, or if another JVM of this run has taken it, `name (2)` and so on.
    pub fn claim_name(&self, name: &str) -> String {
        match self.ask(Question::ClaimName(name.to_owned())) {
            Some(Answer::Name(given)) => given,
            _ => name.to_owned(),
        }
    }
}

/// Also gives the command's process group.
fn greet(address: &Path, jvm: u64) -> std::io::Result<(Sender<Notice>, Receiver<Order>, Option<u32>)> {
    let (mut notices, mut orders) = difa_protocol::connect(address)?;
    notices.send(&Notice::Question(Question::Hello { pid: std::process::id(), jvm }))?;
    match orders.next() {
        Some(Order::Answer(Answer::Welcome { group })) => Ok((notices, orders, group)),
        _ => Err(std::io::ErrorKind::ConnectionAborted.into()),
    }
}
