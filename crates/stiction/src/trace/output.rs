//! Where a layer writes. A layer has no one to return an error to, so the first is kept for later.

use std::io::{self, BufWriter, Write};

pub(super) type Writer = BufWriter<Box<dyn Write + Send>>;

pub(super) struct Output {
    /// None once it has failed or been closed.
    writer: Option<Writer>,
    error: Option<io::Error>,
}

impl Output {
    pub fn new(writer: impl Write + Send + 'static) -> Self {
        Self { writer: Some(BufWriter::with_capacity(1 << 16, Box::new(writer))), error: None }
    }

    pub fn is_open(&self) -> bool {
        self.writer.is_some()
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    /// Runs `write`, unless the output has failed or been closed.
    pub fn with(&mut self, write: impl FnOnce(&mut Writer) -> io::Result<()>) {
        if let Some(Err(error)) = self.writer.as_mut().map(write) {
            self.error = Some(error);
            // Taken apart, since dropping it whole would try the write again.
            drop(self.writer.take().map(BufWriter::into_parts));
        }
    }

    /// Flushes and drops the writer, and gives the first error.
    pub fn close(&mut self) -> io::Result<()> {
        self.with(Write::flush);
        self.writer = None;
        self.error.as_ref().map_or(Ok(()), |error| Err(io::Error::new(error.kind(), error.to_string())))
    }
}
