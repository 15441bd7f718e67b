//! The signals that ask the command to stop.

use std::io;

use tokio::sync::watch;

use crate::Failure;

/// A shell gives this exit code, plus the signal's number, to a program that a signal has ended.
const ENDED_BY_SIGNAL: u8 = 128;

#[cfg(unix)]
pub struct Signals([Option<tokio::signal::unix::Signal>; 3]);

#[cfg(unix)]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let hangup = heeds_hangup().then(|| signal(SignalKind::hangup())).transpose()?;
        Ok(Self([hangup, Some(signal(SignalKind::interrupt())?), Some(signal(SignalKind::terminate())?)]))
    }

    /// Gives the next one's number.
    pub async fn next(&mut self) -> u8 {
        let [hangup, interrupt, terminate] = self.0.each_mut().map(|signal| async { signal.as_mut()?.recv().await });
        tokio::select! {
            Some(()) = hangup => 1,
            Some(()) = interrupt => 2,
            Some(()) = terminate => 15,
            else => std::future::pending().await,
        }
    }
}

/// `nohup` has it ignored, and listening for it would undo that.
#[cfg(target_os = "linux")]
fn heeds_hangup() -> bool {
    procfs::process::Process::myself().and_then(|process| process.status()).is_ok_and(|status| status.sigign & 1 == 0)
}

/// `nohup` takes the terminal away from its output.
#[cfg(all(unix, not(target_os = "linux")))]
fn heeds_hangup() -> bool {
    io::IsTerminal::is_terminal(&io::stderr())
}

#[cfg(windows)]
use tokio::signal::windows::{
    CtrlBreak, CtrlC, CtrlClose, CtrlShutdown, ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown,
};

#[cfg(windows)]
pub struct Signals(CtrlClose, CtrlC, CtrlBreak, CtrlShutdown);

#[cfg(windows)]
impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self(ctrl_close()?, ctrl_c()?, ctrl_break()?, ctrl_shutdown()?))
    }

    /// Gives the number that the next one's like has on Unix.
    pub async fn next(&mut self) -> u8 {
        tokio::select! {
            _ = self.0.recv() => 1,
            _ = self.1.recv() => 2,
            _ = self.2.recv() => 2,
            _ = self.3.recv() => 15,
        }
    }
}

fn deaf(error: io::Error) -> Failure {
    Failure::System(format!("cannot listen for signals: {error}"))
}

/// Ends at the first signal. It must be made on a runtime with I/O.
pub fn stop_signal() -> Result<impl Future<Output = ()>, Failure> {
    // SIGXFSZ would end the process for a file past its `ulimit`. Once it is caught, that write fails as on a full disk.
    #[cfg(unix)]
    drop(tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(25)).map_err(deaf)?);
    let mut signals = Signals::listen().map_err(deaf)?;
    Ok(async move { _ = signals.next().await })
}

/// Lets a run end at a frame's end, with its files whole. A second signal ends the process at once.
pub struct Interrupt(watch::Receiver<Option<u8>>);

impl Interrupt {
    /// It listens on a thread of its own, since the run may hold all others.
    pub fn listen() -> Result<Self, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().map_err(deaf)?;
        let mut signals = runtime.block_on(async { Signals::listen() }).map_err(deaf)?;
        let (sender, receiver) = watch::channel(None);
        let listen = async move {
            sender.send_replace(Some(signals.next().await));
            std::process::exit((ENDED_BY_SIGNAL + signals.next().await).into())
        };
        std::thread::Builder::new().spawn(move || -> () { runtime.block_on(listen) }).map_err(deaf)?;
        Ok(Self(receiver))
    }

    pub fn has_come(&self) -> bool {
        self.0.borrow().is_some()
    }

    pub async fn wait(&self) {
        let _ = self.0.clone().wait_for(Option::is_some).await;
    }

    /// For a run that has finished its files after this `frame`.
    pub fn outcome(&self, frame: u64) -> Result<(), Failure> {
        self.0.borrow().map_or(Ok(()), |signal| Err(Failure::Interrupted { code: ENDED_BY_SIGNAL + signal, frame }))
    }
}
