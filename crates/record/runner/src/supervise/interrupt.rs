//! Ctrl-C and SIGTERM, which `run` survives for long enough to stop its children.

use az::StrictAs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    /// A second signal ends this process at once, and the JVMs then end themselves.
    #[cfg(unix)]
    pub fn listen() -> std::io::Result<Self> {
        use signal_hook::consts::{SIGINT, SIGTERM};
        use std::sync::atomic::AtomicBool;
        let (signal, is_repeated) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        for number in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(number, signal.clone(), number.strict_as::<usize>())?;
        }
        // Only Ctrl-C counts twice: `timeout` and CI runners send SIGTERM to the process and again to its group.
        signal_hook::flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, is_repeated.clone())?;
        signal_hook::flag::register(SIGINT, is_repeated)?;
        Ok(Self(signal))
    }

    /// Ctrl-Break counts as Ctrl-C.
    #[cfg(windows)]
    pub fn listen() -> std::io::Result<Self> {
        const SIGINT: usize = 2;
        let signal = Arc::new(AtomicUsize::new(0));
        let heard = signal.clone();
        let on_event = move || {
            if heard.swap(SIGINT, Ordering::SeqCst) != 0 {
                std::process::exit(128 + SIGINT.strict_as::<i32>());
            }
        };
        ctrlc::set_handler(on_event).map_err(std::io::Error::other)?;
        Ok(Self(signal))
    }

    pub fn signal(&self) -> Option<u8> {
        Some(self.0.load(Ordering::SeqCst).strict_as::<u8>()).filter(|&signal| signal != 0)
    }
}

/// Makes a write past `ulimit -f` an error that can be reported, where its signal would kill the process. Unlike an
/// ignored signal, a handler is not passed on to the commands that we start.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).ok();
}
