//! What signals do to a command.

use std::io::Result;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Makes a write past `ulimit -f` fail as on a full disk, where it would kill the process.
pub(crate) fn survive_file_size_limit() -> Result<()> {
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Ok(())
}

/// Whether the command has been asked to stop.
#[derive(Default)]
pub(crate) struct Stop {
    pub is_asked: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
    is_terminated: Arc<AtomicBool>,
}

impl Stop {
    /// From now on the first SIGINT or SIGTERM only asks. A second does not wait.
    pub(crate) fn listen(&self) -> Result<()> {
        [SIGINT, SIGTERM].into_iter().try_for_each(|signal| self.note(signal, &self.is_asked))
    }

    /// As [`listen`](Self::listen), but SIGTERM only sets off [`on_termination`](Self::on_termination).
    pub(crate) fn listen_gently(&self) -> Result<()> {
        self.note(SIGINT, &self.is_asked)?;
        self.note(SIGTERM, &self.is_terminated)
    }

    pub(crate) fn on_termination(&self, act: impl FnOnce() + Send + 'static) {
        let is_terminated = Arc::clone(&self.is_terminated);
        std::thread::spawn(move || {
            while !is_terminated.load(Ordering::SeqCst) {
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
            act();
        });
    }

    fn note(&self, signal: i32, has_come: &Arc<AtomicBool>) -> Result<()> {
        flag::register_conditional_default(signal, Arc::clone(has_come))?;
        flag::register_usize(signal, Arc::clone(&self.signal), signal as usize)?;
        flag::register(signal, Arc::clone(has_come)).map(drop)
    }

    pub(crate) fn is_asked(&self) -> bool {
        self.is_asked.load(Ordering::SeqCst)
    }

    /// Ends the process by the signal that came, if one did, so that a shell's loop ends too.
    pub(crate) fn obey(self) -> Result<()> {
        match self.signal.load(Ordering::SeqCst) {
            0 => Ok(()),
            signal => signal_hook::low_level::emulate_default_handler(signal as i32),
        }
    }
}
