//! Builds a page: one HTML file with no script, which loads nothing. All text is escaped, and of a path it shows
//! only the last name.

mod table;

use std::fmt::{self, Display, Formatter, Write as _};
use std::path::Path;

pub use self::table::{Cell, Table};
use crate::Result;
use crate::display::plot::Chart;
use crate::error::InputError;
use crate::io::output::{self, OutputFile};
use crate::io::paths::without_folders;

/// The name of the page in a result folder.
pub const FILE: &str = "report.html";
/// The text that every page starts with, by which Howdah knows its own.
pub(crate) const OPENING: &str = "<!DOCTYPE html>\n<!-- Written by Howdah. -->\n";
/// The browser then runs no script and fetches nothing, even if some text were to escape.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// The pixels that a screen of 400 has for a chart.
const NARROW: u32 = 376;

/// A page, built from top to bottom.
#[derive(Debug, Clone)]
pub struct Page {
    title: String,
    /// What comes before the first section.
    lead: String,
    sections: Vec<Section>,
}

#[derive(Debug, Clone)]
struct Section {
    id: String,
    title: String,
    body: String,
}

impl Page {
    /// An empty page. The title names the tab, and stands above the headline.
    pub fn new(title: impl Display) -> Self {
        Self { title: title.to_string(), lead: String::new(), sections: Vec::new() }
    }

    /// The answer, in one sentence.
    pub fn headline(&mut self, text: impl Display) -> &mut Self {
        self.add(format_args!("<h1>{}</h1>", Escaped(text)))
    }

    /// Running text.
    pub fn paragraph(&mut self, text: impl Display) -> &mut Self {
        self.add(format_args!("<p>{}</p>", Prose(text)))
    }

    /// A term and what is to be said of it. Unlike a table's, its lines wrap on a narrow screen.
    pub fn entry(&mut self, term: impl Display, text: impl Display) -> &mut Self {
        self.add(format_args!("<p><strong>{}</strong><br>{}</p>", Escaped(term), Escaped(text)))
    }

    /// Small print, such as how to read what is above it.
    pub fn note(&mut self, text: impl Display) -> &mut Self {
        self.add(format_args!("<p class=\"note\">{}</p>", Prose(text)))
    }

    /// Text that the reader must not miss.
    pub fn warning(&mut self, text: impl Display) -> &mut Self {
        self.add(format_args!("<p class=\"warning\">{}</p>", Prose(text)))
    }

    /// A row of large figures, each with its label.
    pub fn figures(&mut self, figures: impl IntoIterator<Item = (impl Display, Cell)>) -> &mut Self {
        self.add(format_args!("<dl>"));
        for (label, cell) in figures {
            self.add(format_args!("<div><dt>{}</dt><dd>{}</dd></div>", Escaped(label), cell.html()));
        }
        self.add(format_args!("</dl>"))
    }

    /// Starts a section, and lists it in the menu. Its `id` is its title in lower case, with hyphens.
    pub fn section(&mut self, title: impl Display) -> &mut Self {
        let title = without_folders(&title.to_string());
        let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut id = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        if id.is_empty() || self.sections.iter().any(|section| section.id == id) {
            id = format!("{id}_{}", self.sections.len());
        }
        self.sections.push(Section { id, title, body: String::new() });
        self
    }

    /// A chart, unless it says nothing. Two of 560 pixels share a row, and one of 1,120 fills it. A narrow screen gets
    /// a drawing of its own, since text that shrank with the picture could not be read.
    pub fn chart(&mut self, chart: &Chart) -> &mut Self {
        if chart.says_nothing() {
            return self;
        }
        let (title, wide, narrow) = (Escaped(chart.title()), chart.svg(), chart.narrowed(NARROW).svg());
        self.add(format_args!("<figure role=\"img\" aria-label=\"{title}\">{wide}{narrow}</figure>"))
    }

    /// A table.
    pub fn table(&mut self, table: &Table) -> &mut Self {
        self.add(format_args!("{}", table.html()))
    }

    /// Preformatted text under a caption. A long one is folded away until the reader opens it.
    pub fn code(&mut self, caption: impl Display, text: impl Display) -> &mut Self {
        let text = text.to_string();
        let open = if text.lines().count() <= 40 { " open" } else { "" };
        let (caption, text) = (Escaped(caption), Escaped(text));
        self.add(format_args!("<details{open}><summary>{caption}</summary><pre>\n{text}</pre></details>"))
    }

    /// The text of the file.
    #[must_use]
    pub fn html(&self) -> String {
        let (title, lead, style) = (Escaped(&self.title), &self.lead, include_str!("style.css"));
        let link = |Section { id, title, .. }: &Section| format!("<a href=\"#{id}\">{}</a>", Escaped(title));
        let whole = |Section { id, title, body }: &Section| {
            format!("<section id=\"{id}\">\n<h2>{}</h2>\n{body}</section>\n", Escaped(title))
        };
        let menu: String = self.sections.iter().map(link).collect();
        let sections: String = self.sections.iter().map(whole).collect();
        format!(
            "{OPENING}<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <link rel=\"icon\" href=\"data:,\">\n<title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n\
             <nav><div><b>Howdah</b>{menu}</div></nav>\n\
             <main>\n<header>\n<p class=\"title\">{title}</p>\n{lead}</header>\n{sections}</main>\n</body>\n</html>\n"
        )
    }

    /// Writes the file in one step. It replaces a page that Howdah wrote, and nothing else.
    pub fn write(&self, path: &Path) -> Result<()> {
        let is_ours = output::opening(path, OPENING.len()) == OPENING.as_bytes();
        if path.is_file() && !is_ours {
            let error = InputError::new("Howdah did not write this file, so it does not replace it");
            return Err(error.at(path.display()).remedy("move it out of the way").into());
        }
        OutputFile::create(path, is_ours)?.finish_with(&self.html())
    }

    fn add(&mut self, html: fmt::Arguments) -> &mut Self {
        let body = self.sections.last_mut().map_or(&mut self.lead, |section| &mut section.body);
        writeln!(body, "{html}").expect("a string takes any text");
        self
    }
}

/// Text that stays text, between tags or inside a quoted attribute.
struct Escaped<T>(T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        without_folders(&self.0.to_string()).chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ if c.is_control() && !matches!(c, '\n' | '\t') => f.write_char(' '),
            _ => f.write_char(c),
        })
    }
}

/// A message as the terminal gets it. What stands between two backticks is set as code.
struct Prose<T>(T);

impl<T: Display> Display for Prose<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = Escaped(&self.0).to_string();
        if text.matches('`').count() % 2 == 1 {
            return f.write_str(&text);
        }
        let tags = ["", "<code>"].into_iter().chain(["</code>", "<code>"].into_iter().cycle());
        tags.zip(text.split('`')).try_for_each(|(tag, part)| write!(f, "{tag}{part}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_in_pairs_mark_code_which_stays_text() {
        assert_eq!(Prose("set `a<b>` or `c`.").to_string(), "set <code>a&lt;b&gt;</code> or <code>c</code>.");
        assert_eq!(Prose("the job `it`s`").to_string(), "the job `it`s`");
    }
}
