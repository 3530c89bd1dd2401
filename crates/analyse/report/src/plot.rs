//! Line plots of percentages, as SVG that stands alone or inline in a page.
//!
//! Series differ in marker and dashes as well as in colour, and the colours follow the viewer's light or dark scheme.

use az::SaturatingAs;
use quick_xml::escape::escape;

const PANEL_WIDTH: f64 = 340.0;
const PANEL_HEIGHT: f64 = 270.0;
/// Around the axes of a panel.
const LEFT: f64 = 56.0;
const RIGHT: f64 = 18.0;
const TOP: f64 = 32.0;
const BOTTOM: f64 = 48.0;
const LEGEND_TOP: f64 = 48.0;
const LEGEND_ROW: f64 = 20.0;
const LEGEND_COLUMN: f64 = 160.0;

struct Style {
    /// On a light and on a dark ground. The hues are Okabe and Ito's, which colour-blind readers can tell apart.
    colours: [&'static str; 2],
    dashes: &'static str,
    /// A path around the origin.
    marker: &'static str,
    is_filled: bool,
}

const CIRCLE: &str = "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0";
const SQUARE: &str = "M-3.2-3.2h6.4v6.4h-6.4z";
const TRIANGLE: &str = "M0-4.6L4.2 3.2h-8.4z";
const DIAMOND: &str = "M0-5L5 0L0 5L-5 0z";
const RING: &str = "M-6.5 0a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0";
const CROSS: &str = "M-5-5L5 5M-5 5L5-5";
const STYLES: [Style; 9] = [
    Style { colours: ["#0072b2", "#56b4e9"], dashes: "none", marker: CIRCLE, is_filled: true },
    Style { colours: ["#007f5c", "#2fc79b"], dashes: "7 3", marker: SQUARE, is_filled: false },
    Style { colours: ["#b0568a", "#e29bc3"], dashes: "8 3 2 3", marker: TRIANGLE, is_filled: false },
    Style { colours: ["#d55e00", "#ff9440"], dashes: "none", marker: DIAMOND, is_filled: true },
    Style { colours: ["#1f2328", "#e6edf3"], dashes: "3 3", marker: RING, is_filled: false },
    Style { colours: ["#946f00", "#f0e442"], dashes: "12 4", marker: CROSS, is_filled: false },
    Style { colours: ["#0072b2", "#56b4e9"], dashes: "3 3", marker: TRIANGLE, is_filled: true },
    Style { colours: ["#007f5c", "#2fc79b"], dashes: "none", marker: SQUARE, is_filled: true },
    Style { colours: ["#b0568a", "#e29bc3"], dashes: "7 3", marker: DIAMOND, is_filled: false },
];

/// Panels with one legend and the same axes: y from 0 to 100, and x from 0 to as far as the points go.
pub struct Plot {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub panels: Vec<Panel>,
}

pub struct Panel {
    pub title: String,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: String,
    /// One of nine looks, or none for a baseline: grey dots without markers.
    pub style: Option<usize>,
    /// From left to right.
    pub points: Vec<Point>,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Half the height of its error bar.
    pub margin: f64,
}

impl Plot {
    /// With at most `columns` panels side by side. One column fits a phone.
    pub fn to_svg(&self, columns: usize) -> String {
        let columns = columns.min(self.panels.len()).max(1);
        let width = PANEL_WIDTH * columns as f64;
        let (legend, panels_top) = self.legend(width);
        let height = panels_top + PANEL_HEIGHT * self.panels.len().div_ceil(columns) as f64;
        let axes =
            Axes::reaching(self.series().flat_map(|series| &series.points).map(|point| point.x).fold(0.0, f64::max));
        let panel = |(index, panel): (usize, &Panel)| {
            let (x, y) = (PANEL_WIDTH * (index % columns) as f64, panels_top + PANEL_HEIGHT * (index / columns) as f64);
            let series: String = panel.series.iter().map(|series| axes.draw(series)).collect();
            format!("<g transform=\"translate({x} {y})\">\n{}{series}</g>\n", self.frame(panel, &axes))
        };
        let (title, panels) = (escape(&self.title), self.panels.iter().enumerate().map(panel).collect::<String>());
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"difa-plot\" role=\"img\" width=\"{width}\" \
             height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n<title>{title}</title>\n<style>{}</style>\n\
             <rect class=\"ground\" width=\"{width}\" height=\"{height}\"/>\n\
             <text class=\"heading\" x=\"14\" y=\"24\">{title}</text>\n{legend}{panels}</svg>\n",
            style_sheet()
        )
    }

    fn series(&self) -> impl Iterator<Item = &Series> {
        self.panels.iter().flat_map(|panel| &panel.series)
    }

    /// With the y at which it ends.
    fn legend(&self, width: f64) -> (String, f64) {
        let mut entries: Vec<_> = self.series().collect();
        entries.sort_by_key(|series| (series.style, &series.name));
        entries.dedup_by_key(|series| (series.style, &series.name));
        let per_row = (width / LEGEND_COLUMN).saturating_as::<usize>();
        let entry = |(index, series): (usize, &&Series)| {
            let x = 14.0 + LEGEND_COLUMN * (index % per_row) as f64;
            let y = LEGEND_TOP + LEGEND_ROW * (index / per_row) as f64;
            let line = if series.points.len() > 1 {
                line(series, &format!("{x},{y} {},{y}", x + 34.0))
            } else {
                String::new()
            };
            let sample = in_style(series, &(line + &marker(series, x + 17.0, y, &series.name)));
            format!("{sample}<text x=\"{}\" y=\"{}\">{}</text>\n", x + 40.0, y + 4.0, escape(&series.name))
        };
        let bottom = LEGEND_TOP + LEGEND_ROW * (entries.len().div_ceil(per_row) as f64 - 0.5);
        (entries.iter().enumerate().map(entry).collect(), bottom)
    }

    fn frame(&self, panel: &Panel, axes: &Axes) -> String {
        let (right, floor) = (PANEL_WIDTH - RIGHT, PANEL_HEIGHT - BOTTOM);
        let text = |x: f64, y: f64, anchor: &str, text: &str| {
            format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>", escape(text))
        };
        let mut svg =
            format!("<text class=\"heading\" x=\"{LEFT}\" y=\"{}\">{}</text>\n", TOP - 12.0, escape(&panel.title));
        for tick in [0.0, 25.0, 50.0, 75.0, 100.0] {
            svg += &format!("<path class=\"grid\" d=\"M{LEFT} {:.1}H{right}\"/>", axes.y(tick));
            svg += &text(LEFT - 7.0, axes.y(tick) + 4.0, "end", &tick.to_string());
        }
        for tick in (0..=axes.steps).map(|step| f64::from(step) * axes.step) {
            svg += &format!("<path class=\"grid\" d=\"M{:.1} {TOP}V{floor}\"/>", axes.x(tick));
            svg += &text(axes.x(tick), floor + 17.0, "middle", &tick.to_string());
        }
        let y_label = text(-(TOP + floor) / 2.0, 20.0, "middle", &self.y_label);
        let x_label = text((LEFT + right) / 2.0, floor + 35.0, "middle", &self.x_label);
        format!("{svg}{x_label}<g transform=\"rotate(-90)\">{y_label}</g>\n")
    }
}

/// The x axis has `steps` intervals of `step`.
struct Axes {
    step: f64,
    steps: u32,
}

impl Axes {
    fn reaching(most: f64) -> Self {
        let mut round_steps = (0..18).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
        let step = round_steps.find(|step| most <= step * 7.0).unwrap_or(most);
        Self { step, steps: (most / step).ceil().saturating_as::<u32>().max(1) }
    }

    fn x(&self, value: f64) -> f64 {
        LEFT + (PANEL_WIDTH - LEFT - RIGHT) * value / (self.step * f64::from(self.steps))
    }

    fn y(&self, value: f64) -> f64 {
        TOP + (PANEL_HEIGHT - TOP - BOTTOM) * (1.0 - value.clamp(0.0, 100.0) / 100.0)
    }

    fn draw(&self, series: &Series) -> String {
        let corners: Vec<_> =
            series.points.iter().map(|point| format!("{:.1},{:.1}", self.x(point.x), self.y(point.y))).collect();
        let mut svg = line(series, &corners.join(" "));
        // A long curve gets only enough markers to identify it, and at other points than the curves beside it.
        let stride = if series.points.len() > 12 { series.points.len() / 3 } else { 1 };
        let first = series.style.unwrap_or(0) % STYLES.len() * stride / STYLES.len();
        for point in series.points.iter().skip(first + stride / 2).step_by(stride) {
            let x = self.x(point.x);
            if point.margin > 0.0 {
                let (low, high) = (self.y(point.y - point.margin), self.y(point.y + point.margin));
                svg += &format!("<path d=\"M{x:.1} {low:.1}V{high:.1}\"/>");
            }
            svg += &marker(series, x, self.y(point.y), &format!("{}: {:.1}, {:.1}", series.name, point.x, point.y));
        }
        in_style(series, &svg)
    }
}

fn in_style(series: &Series, shapes: &str) -> String {
    let colour = series.style.map_or("--baseline".into(), |style| format!("--series{}", style % STYLES.len()));
    format!("<g class=\"series\" style=\"color:var({colour})\">{shapes}</g>\n")
}

fn line(series: &Series, corners: &str) -> String {
    let dashes = series.style.map_or("2 3", |style| STYLES[style % STYLES.len()].dashes);
    format!("<polyline points=\"{corners}\" stroke-dasharray=\"{dashes}\"/>")
}

fn marker(series: &Series, x: f64, y: f64, tooltip: &str) -> String {
    let Some(style) = series.style.map(|style| &STYLES[style % STYLES.len()]) else { return String::new() };
    let (shape, fill, tooltip) = (style.marker, if style.is_filled { "currentColor" } else { "none" }, escape(tooltip));
    format!(
        "<path transform=\"translate({x:.1} {y:.1})\" d=\"{shape}\" fill=\"{fill}\"><title>{tooltip}</title></path>"
    )
}

fn style_sheet() -> String {
    let series = |scheme: usize| -> String {
        STYLES.iter().enumerate().map(|(index, style)| format!("--series{index}:{};", style.colours[scheme])).collect()
    };
    format!(
        ".difa-plot{{--ground:#fff;--ink:#1f2328;--grid:#dde1e5;--baseline:#656d76;{}font:12px system-ui,sans-serif}}\n\
         @media(prefers-color-scheme:dark){{.difa-plot{{--ground:#0d1117;--ink:#e6edf3;--grid:#30363d;\
         --baseline:#9198a1;{}}}}}\n\
         .difa-plot .ground{{fill:var(--ground)}}.difa-plot text{{fill:var(--ink)}}.difa-plot .grid{{stroke:var(--grid)}}\n\
         .difa-plot .heading{{font-size:14px;font-weight:600}}\n\
         .difa-plot .series{{fill:none;stroke:currentColor;stroke-width:1.6}}",
        series(0),
        series(1)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plot(name: &str, points: Vec<Point>) -> String {
        let panel = Panel { title: name.into(), series: vec![Series { name: name.into(), style: Some(0), points }] };
        Plot { title: name.into(), x_label: name.into(), y_label: name.into(), panels: vec![panel] }.to_svg(3)
    }

    #[test]
    fn the_extreme_points_land_on_the_corners_of_the_axes() {
        let svg = plot("a", vec![Point { x: 0.0, y: 0.0, margin: 0.0 }, Point { x: 30.0, y: 100.0, margin: 25.0 }]);
        assert!(svg.contains("points=\"56.0,222.0 322.0,32.0\""), "{svg}");
        assert!(svg.contains("M322.0 79.5V32.0"), "the error bar stops at 100: {svg}");
    }

    #[test]
    fn names_stay_text_and_a_plot_may_be_empty() {
        let svg = plot("</text><b>&", Vec::new());
        assert!(svg.contains("&lt;/text&gt;&lt;b&gt;&amp;") && !svg.contains("<b>") && !svg.contains("NaN"), "{svg}");
    }
}
