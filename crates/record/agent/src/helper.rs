//! The thread on which a helper ends its windows. A child that ends within its test never has it.

use crate::jvm;
use crate::sync::locked;
use difa_protocol::WindowChange;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct Windows {
    changes: Mutex<Option<Sender<WindowChange>>>,
    /// It waits here while `Helper.java` reads the program's state.
    current: Arc<Mutex<Option<WindowChange>>>,
}

impl Windows {
    /// `give_up` is called for each change that could not be made.
    pub fn order(&self, change: WindowChange, give_up: impl Fn() + Send + 'static) {
        let start = || {
            let ((changes, orders), current) = (channel(), self.current.clone());
            let work = move || {
                let env = jvm::attach(c"difa-helper");
                for change in orders {
                    *locked(&current) = Some(change);
                    env.iter().for_each(|env| env.call_static([c"difa/agent/Helper", c"endWindow"]));
                    locked(&current).take().inspect(|_| give_up());
                }
            };
            // `run` gives up on a helper that does not answer.
            let _ = crate::sync::spawn("difa-helper", work);
            changes
        };
        let _ = locked(&self.changes).get_or_insert_with(start).send(change);
    }

    pub fn take_change(&self) -> Option<WindowChange> {
        locked(&self.current).take()
    }

    pub fn have_begun(&self) -> bool {
        locked(&self.changes).is_some()
    }
}
