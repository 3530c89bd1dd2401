//! Takes the connections of one command's JVMs, and puts what they say into one queue.

use difa_protocol::{Listener, Notice, Order, Sender};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Connections are numbered from 0, in the order of their `Opened`.
pub enum Event {
    Opened(Sender<Order>),
    Said(usize, Notice),
    Closed(usize),
    Failed(io::Error),
}

pub struct Connections {
    address: PathBuf,
    events: mpsc::Receiver<Event>,
    is_closing: Arc<AtomicBool>,
    accepting: Option<JoinHandle<()>>,
}

impl Connections {
    pub fn open() -> io::Result<Self> {
        let listener = Listener::new()?;
        let (address, is_closing) = (listener.address().to_owned(), Arc::new(AtomicBool::new(false)));
        let (queue, events) = mpsc::channel();
        let should_stop = is_closing.clone();
        let accepting = thread::Builder::new().spawn(move || {
            if let Err(error) = accept_all(&listener, &queue, &should_stop) {
                queue.send(Event::Failed(error)).ok();
            }
        })?;
        Ok(Self { address, events, is_closing, accepting: Some(accepting) })
    }

    pub fn address(&self) -> &Path {
        &self.address
    }

    pub fn next_event(&self, patience: Duration) -> Option<Event> {
        self.events.recv_timeout(patience).ok()
    }
}

fn accept_all(listener: &Listener, queue: &mpsc::Sender<Event>, should_stop: &AtomicBool) -> io::Result<()> {
    for number in 0.. {
        let (orders, notices) = listener.accept()?;
        if should_stop.load(Ordering::SeqCst) || queue.send(Event::Opened(orders)).is_err() {
            break;
        }
        let queue = queue.clone();
        let events = notices.map(move |notice| Event::Said(number, notice)).chain([Event::Closed(number)]);
        thread::Builder::new().spawn(move || events.into_iter().try_for_each(|event| queue.send(event).ok()))?;
    }
    Ok(())
}

impl Drop for Connections {
    fn drop(&mut self) {
        self.is_closing.store(true, Ordering::SeqCst);
        // Only a caller wakes the thread that accepts, which then removes the socket.
        let last_call = difa_protocol::connect(&self.address);
        if let (Ok(_), Some(accepting)) = (&last_call, self.accepting.take()) {
            accepting.join().ok();
        }
    }
}
