//! The messages of a world's last few frames, as its flow wrote them.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;

const FRAMES: usize = 120;
const FRAME_BYTES: usize = 4 << 20;
const BYTES: usize = 16 << 20;

/// One frame's JSON Lines.
#[derive(Default)]
struct Page {
    lines: Vec<u8>,
    is_cut: bool,
}

#[derive(Deserialize)]
struct Line {
    frame: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Messages(Arc<Mutex<VecDeque<Arc<Page>>>>);

impl Messages {
    pub fn writer(&self) -> impl Write + use<> {
        Writer { messages: self.clone(), page: Page::default() }
    }

    /// As JSON, the last `count` frames that had any, oldest first.
    pub fn last(&self, count: usize) -> String {
        let pages: Vec<_> = self.0.lock().iter().rev().take(count).rev().cloned().collect();
        let frames: Vec<_> = pages.iter().filter_map(|page| page.to_json()).collect();
        format!("{{\"frames\":[{}]}}", frames.join(","))
    }
}

impl Page {
    fn to_json(&self) -> Option<String> {
        let whole = str::from_utf8(&self.lines[..self.lines.iter().rposition(|byte| *byte == b'\n')?]).ok()?;
        let Line { frame } = serde_json::from_str(whole.lines().next()?).ok()?;
        Some(format!("{{\"frame\":{frame},\"cut\":{},\"messages\":[{}]}}", self.is_cut, whole.replace('\n', ",")))
    }
}

struct Writer {
    messages: Messages,
    page: Page,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = FRAME_BYTES - self.page.lines.len();
        self.page.lines.extend_from_slice(&bytes[..bytes.len().min(room)]);
        self.page.is_cut |= bytes.len() > room;
        Ok(bytes.len())
    }

    /// A flow flushes at the end of each frame.
    fn flush(&mut self) -> io::Result<()> {
        let mut pages = self.messages.0.lock();
        pages.extend(Some(std::mem::take(&mut self.page)).filter(|page| !page.lines.is_empty()).map(Arc::new));
        while pages.len() > FRAMES || pages.iter().map(|page| page.lines.len()).sum::<usize>() > BYTES {
            pages.pop_front();
        }
        Ok(())
    }
}
