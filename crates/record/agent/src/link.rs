//! The connection to the `run` that launched the JVM. Without one, problems go to standard error.

use crate::helper::Windows;
use crate::jvm;
use crate::sync::locked;
use difa_protocol::{Answer, Hello, Notice, Order, Question, Receiver, Sender, Welcome};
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
    /// A test has started the JVM, and may be reading its standard error.
    is_child: bool,
    pub windows: Windows,
}

impl Link {
    pub fn open(address: Option<&Path>, hello: Hello) -> Result<(Arc<Self>, Welcome), String> {
        let ((answered, answers), is_child) = (mpsc::channel(), hello.process.is_some());
        let ((notices, last_problem, windows), answers) = (Default::default(), Mutex::new(answers));
        let link = Arc::new(Self { notices, answers, denial: Once::new(), last_problem, is_child, windows });
        let Some(address) = address else { return Ok((link, Welcome::default())) };
        let (notices, orders, welcome) = greet(address, hello).map_err(|error| {
            format!(
                "cannot reach `difa-profile run` at {} ({error}): it has ended, or this JVM runs as another user or in \
                 a container. Attach the agent with the arguments that `difa-profile agent` prints",
                address.display()
            )
        })?;
        *locked(&link.notices) = Some(notices);
        let (follower, group) = (link.clone(), welcome.group);
        crate::sync::spawn("difa-link", move || follower.follow(orders, &answered, group))?;
        Ok((link, welcome))
    }

    fn follow(self: Arc<Self>, orders: Receiver<Order>, answered: &mpsc::Sender<Answer>, group: Option<u32>) {
        for order in orders {
            match order {
                Order::Answer(answer) => drop(answered.send(answer)),
                Order::RollCall => self.send(Notice::Present),
                Order::Stop => jvm::exit_in_order(group),
                Order::Kill => jvm::kill(None),
                Order::ChangeWindow(change) => {
                    let link = self.clone();
                    self.windows
                        .order(change, move || link.send(Notice::WindowSaved { is_whole: false, is_last: false }))
                }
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
        if self.try_send(&notice) || self.is_child {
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

fn greet(address: &Path, hello: Hello) -> std::io::Result<(Sender<Notice>, Receiver<Order>, Welcome)> {
    let (mut notices, mut orders) = difa_protocol::connect(address)?;
    notices.send(&Notice::Question(Question::Hello(hello)))?;
    match orders.next() {
        Some(Order::Answer(Answer::Welcome(welcome))) => Ok((notices, orders, welcome)),
        _ => Err(std::io::ErrorKind::ConnectionAborted.into()),
    }
}
