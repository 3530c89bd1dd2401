use difa_selection::suite::SignatureSettings;
use difa_selection::techniques::Weights;

#[derive(clap::Args)]
pub struct WeightsOption {
    /// Weights of M1 (blocks), M2 (conditionals), M3 (def-use pairs) and M4 (loops) [default: 1,1,1,1]
    #[arg(long, value_name = "P1,P2,P3,P4")]
    weights: Option<Weights>,
}

impl WeightsOption {
    pub fn settings(&self) -> SignatureSettings {
        SignatureSettings { weights: self.weights, ..SignatureSettings::default() }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Signatures")]
pub struct SignatureOptions {
    #[command(flatten)]
    weights: WeightsOption,
    /// The least equivalence of two tests in a group [default: 1]
    #[arg(long, value_name = "X", value_parser = parse_threshold)]
    min_equivalence: Option<f64>,
    /// The most divergence of two tests in a group [default: 0]
    #[arg(long, value_name = "X", value_parser = parse_threshold)]
    max_divergence: Option<f64>,
}

impl SignatureOptions {
    pub fn settings(&self) -> SignatureSettings {
        SignatureSettings {
            min_equivalence: self.min_equivalence,
            max_divergence: self.max_divergence,
            ..self.weights.settings()
        }
    }
}

fn parse_threshold(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&threshold| threshold >= 0.0).ok_or("give a number such as 0.9, not negative")
}
