//! What only a person at a terminal gets: colour, a closing count and hints.
//!
//! Scripts and GNU's names get none of it, even if the environment asks for colour.

use std::fmt::{self, Display};
use std::io::{self, IsTerminal};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use crate::args::Persona;

/// Who reads the output.
#[derive(Clone, Copy)]
pub struct Audience {
    /// A person reads standard output.
    pub sees_results: bool,
    /// A person reads standard error.
    pub sees_hints: bool,
    pub sees_colour: bool,
}

impl Audience {
    pub fn of(persona: Persona) -> Self {
        let is_own = persona == Persona::Own;
        let sees_results = is_own && io::stdout().is_terminal();
        Self {
            sees_results,
            sees_hints: is_own && io::stderr().is_terminal(),
            sees_colour: sees_results && AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        }
    }

    /// `text` in the colour of `tone`, if there is to be colour.
    pub fn paint<T: Display>(self, tone: Tone, text: T) -> impl Display + use<T> {
        let style = match tone {
            _ if !self.sees_colour => Style::new(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Notable => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
        };
        Painted(style, text)
    }
}

#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    /// A difference that need be no damage.
    Notable,
    Bad,
}

impl Tone {
    pub fn of(passed: bool) -> Self {
        if passed { Self::Good } else { Self::Bad }
    }
}

struct Painted<T>(Style, T);

impl<T: Display> Display for Painted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(style, text) = self;
        write!(f, "{style}{text}{style:#}")
    }
}
