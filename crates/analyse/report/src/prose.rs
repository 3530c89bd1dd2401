//! Messages that were written for a terminal, where backticks stand around code.

use crate::Commands;
use quick_xml::escape::escape;

impl Commands {
    /// As markup, in which all of `text` stays text. `prose` in `page/dom.js` does the same for the page's data.
    pub(crate) fn prose(&self, text: &str) -> String {
        let (mut html, mut rest) = (String::new(), text);
        while let Some((before, (code, after))) = rest.split_once('`').and_then(|(a, b)| Some((a, b.split_once('`')?)))
        {
            let command = code.strip_prefix("difa-profile ").map(|command| self.mentioned(command));
            html += &format!("{}<code>{}</code>", escape(before), escape(command.as_deref().unwrap_or(code)));
            rest = after;
        }
        html + &escape(rest)
    }
}
