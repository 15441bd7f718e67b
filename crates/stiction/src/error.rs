//! What can go wrong, and how it is worded.

use std::fmt::{self, Display, Formatter};

/// Why a call failed. A refused scene or command leaves the world unchanged.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene, body or action is not valid, or a file cannot be read.
    #[error(transparent)]
    Input(#[from] InputError),
    /// No body has this name.
    #[error("there is no body named {name:?}{hint}")]
    #[non_exhaustive]
    UnknownBody {
        /// The name that was asked for.
        name: String,
        /// Words that suggest a near miss, or nothing.
        hint: String,
    },
    /// The handle's body has left the world or belongs to another, or the hand has let go.
    #[error("the handle to {name:?} is stale")]
    #[non_exhaustive]
    StaleHandle {
        /// The body's name.
        name: String,
    },
    /// No command with this number waits: it has run, has been cancelled, or never was.
    #[error("no command with the number {number} is waiting")]
    #[non_exhaustive]
    NotWaiting {
        /// The number that was asked for.
        number: u64,
    },
    /// The world's [`crate::Journal`] could not take something, which has had no effect.
    #[error("{0}")]
    Unstored(String),
    /// Too many commands are waiting. Run a frame, and send this one again.
    #[error("{limit} commands are already waiting")]
    #[non_exhaustive]
    QueueFull {
        /// See [`crate::limits::MAX_COMMANDS`].
        limit: usize,
    },
    /// A snapshot or a command log is cut short, corrupt, or from a newer release.
    #[error("{0}")]
    Unreadable(String),
    /// A replay did not give the state that was recorded.
    #[error("the replay first differs in frame {frame}: its hash is {found:016x}, and the log's is {recorded:016x}")]
    #[non_exhaustive]
    Diverged {
        /// The first frame with a recorded hash that differs.
        frame: u64,
        /// The hash in the log.
        recorded: u64,
        /// The hash of the replay.
        found: u64,
    },
    /// A behaviour ran past the watchdog's limit. The world runs no further.
    #[error("behaviour {behaviour:?} of body {body:?} has not returned in {seconds} s, so its world has failed")]
    #[non_exhaustive]
    Stuck {
        /// The body's name.
        body: String,
        /// The name that the behaviour was attached under.
        behaviour: String,
        /// The limit.
        seconds: f64,
    },
    /// The system refused a thread, or the runtime has no timers.
    #[error("{0}")]
    System(String),
    /// So many of a scene's bodies overlap that their pairs would exhaust memory.
    #[error("more than {limit} pairs of bodies are near each other; do they lie inside one another?")]
    #[non_exhaustive]
    TooCrowded {
        /// See [`crate::limits::max_pairs`].
        limit: usize,
    },
    /// [`crate::Coordinator::start`] was called outside a tokio runtime.
    #[error("a world needs a tokio runtime to start in")]
    NoRuntime,
    /// The world, or its runtime, has shut down.
    #[error("the world has stopped")]
    Stopped,
}

/// Bad input, with as much as is known of where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct InputError(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Details {
    file: Option<String>,
    line: Option<usize>,
    item: Option<String>,
    field: Option<String>,
    message: String,
    /// The keys and indices that lead to the item in a file.
    path: Vec<String>,
}

impl InputError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    /// Puts `field` in front of the field named so far.
    pub(crate) fn in_field(mut self, field: &str) -> Self {
        self.0.field = Some(self.0.field.map_or_else(|| field.to_owned(), |inner| format!("{field}.{inner}")));
        self
    }

    pub(crate) fn in_item(mut self, item: impl Into<String>, path: &[&dyn Display]) -> Self {
        self.0.item = Some(item.into());
        self.0.path = path.iter().map(ToString::to_string).collect();
        self
    }

    pub(crate) fn in_file(mut self, file: &str, line: Option<usize>) -> Self {
        (self.0.file, self.0.line) = (Some(file.to_owned()), line);
        self
    }

    /// The keys and indices that lead to the value at fault.
    pub(crate) fn path(&self) -> impl Iterator<Item = &str> {
        self.0.path.iter().map(String::as_str).chain(self.field().into_iter().flat_map(|field| field.split('.')))
    }

    /// The file's name, if the input came from one.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line in that file, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// The thing at fault, such as `body "crate"`.
    pub fn item(&self) -> Option<&str> {
        self.0.item.as_deref()
    }

    /// Its field, such as `shape.box`.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl Display for InputError {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match (self.file(), self.line()) {
            (Some(file), Some(line)) => write!(formatter, "{file}:{line}: ")?,
            (Some(file), None) => write!(formatter, "{file}: ")?,
            (None, _) => {}
        }
        if let Some(item) = self.item() {
            write!(formatter, "{item}: ")?;
        }
        if let Some(field) = self.field() {
            write!(formatter, "{}: ", field.escape_debug())?;
        }
        formatter.write_str(self.message())
    }
}

/// `; did you mean "…"?` for the one of `known` that `given` nearly is, or nothing.
pub(crate) fn hint<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known = known.into_iter().filter(|word| *word != given);
    let given: String = given.to_lowercase().chars().take(64).collect();
    let distance = |word: &str| {
        let word: String = word.to_lowercase().chars().take(64).collect();
        let is_part = given.len().min(word.len()) >= 4 && (word.contains(&given) || given.contains(&word));
        strsim::osa_distance(&given, &word).min(if is_part { 2 } else { usize::MAX })
    };
    let nearest = known.map(|word| (distance(word), word)).min();
    let near_enough = nearest.filter(|(distance, _)| *distance <= (given.chars().count() / 2).clamp(1, 3));
    near_enough.map_or_else(String::new, |(_, word)| format!("; did you mean {word:?}?"))
}
