//! The report: one HTML file that needs nothing else.
//!
//! Whatever comes from the user's tests is escaped or travels as JSON, which the script shows through text nodes alone.

use crate::contents::Contents;
use quick_xml::escape::escape;

const TEMPLATE: &str = include_str!("../page/page.html");
const STYLE: &str = include_str!("../page/page.css");
/// They share one scope, in this order.
const SCRIPTS: [&str; 14] = [
    include_str!("../page/data.js"),
    include_str!("../page/dom.js"),
    include_str!("../page/place.js"),
    include_str!("../page/state.js"),
    include_str!("../page/views.js"),
    include_str!("../page/mentions.js"),
    include_str!("../page/details.js"),
    include_str!("../page/search.js"),
    include_str!("../page/table.js"),
    include_str!("../page/map_drawing.js"),
    include_str!("../page/map.js"),
    include_str!("../page/failures.js"),
    include_str!("../page/source.js"),
    include_str!("../page/summary.js"),
];

/// What fills the template's slots, by their names.
pub struct Page<'a> {
    pub texts: &'a [(&'a str, &'a str)],
    pub markup: &'a [(&'a str, &'a str)],
    pub contents: Contents,
}

impl Page<'_> {
    pub fn to_html(&self) -> String {
        let filling = |slot: &str| match slot {
            "style" => STYLE.to_owned(),
            "script" => SCRIPTS.concat(),
            // With no `<` left, nothing in the data can end its element or open a comment.
            "data" => serde_json::to_string(&self.contents).expect("it has no maps").replace('<', "\\u003c"),
            _ => {
                let text = self.texts.iter().find(|it| it.0 == slot).map(|it| escape(it.1).into_owned());
                let markup = || self.markup.iter().find(|it| it.0 == slot).map(|it| it.1.to_owned());
                text.or_else(markup).expect("every slot of the template is filled")
            }
        };
        // In one pass, so that a filling is never searched for slots.
        TEMPLATE
            .split("@@")
            .enumerate()
            .map(|(at, part)| if at % 2 == 0 { part.into() } else { filling(part) })
            .collect()
    }
}
