//! Says what is wrong with a rule, and where. `spec::rules` turns the place into a line and a
//! column of the user's file.

use std::ops::Range;

#[derive(Debug)]
pub struct RuleFault {
    pub place: FaultPlace,
    pub cause: String,
}

/// A place in a definition. A range counts the bytes of a text after TOML has decoded it.
#[derive(Debug)]
pub enum FaultPlace {
    /// In `update` or `threshold`.
    Text(Range<usize>),
    Bound(Range<usize>),
    /// In the start of the vector or scalar of this name.
    Start(String, Range<usize>),
    /// Where the parameter, vector or scalar of this name is declared.
    Name(String),
}

impl FaultPlace {
    pub fn fault(self, cause: impl Into<String>) -> RuleFault {
        RuleFault { place: self, cause: cause.into() }
    }
}

/// A fault in some text, which does not know which of a definition's texts it is.
#[derive(Debug)]
pub struct TextFault {
    pub span: Range<usize>,
    pub cause: String,
}

impl TextFault {
    pub fn new(span: &Range<usize>, cause: impl Into<String>) -> Self {
        Self { span: span.clone(), cause: cause.into() }
    }

    pub fn within(self, place: impl FnOnce(Range<usize>) -> FaultPlace) -> RuleFault {
        place(self.span).fault(self.cause)
    }
}
