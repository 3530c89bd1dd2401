/// The normal quantile of a two-sided 95% interval.
const Z_95: f64 = 1.959_963_984_540_054;

/// A mean over replications.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    /// Half the width of its 95% confidence interval. One replication gives none.
    pub margin: Option<f64>,
}

impl Estimate {
    pub(super) fn of(samples: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let count = samples.len() as f64;
        let mean = samples.clone().sum::<f64>() / count;
        let squares: f64 = samples.map(|sample| (sample - mean).powi(2)).sum();
        Self { mean, margin: (count > 1.0).then(|| Z_95 * (squares / (count - 1.0) / count).sqrt()) }
    }

    /// The ratio of two means, with its interval by the delta method. A single pair may have a zero below the line.
    pub(super) fn of_ratio(pairs: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> Option<Self> {
        let above = Self::of(pairs.clone().map(|pair| pair.0)).mean;
        let below = Some(Self::of(pairs.clone().map(|pair| pair.1)).mean).filter(|&below| below > 0.0)?;
        let ratio = above / below;
        Some(Self { mean: ratio, margin: Self::of(pairs.map(|pair| (pair.0 - ratio * pair.1) / below)).margin })
    }

    pub(super) fn as_percent_of(self, whole: usize) -> Self {
        let percent = |part: f64| 100.0 * part / whole as f64;
        Self { mean: percent(self.mean), margin: self.margin.map(percent) }
    }
}

#[cfg(test)]
mod tests {
    use super::Estimate;

    #[test]
    fn the_margin_is_1_96_standard_errors() {
        // The variance of these is 20/3, so the standard error is the root of 5/3.
        let estimate = Estimate::of([2.0, 4.0, 6.0, 8.0].into_iter());
        assert_eq!(estimate.mean, 5.0);
        assert!((estimate.margin.unwrap() - 2.530_303).abs() < 1e-6);
        assert_eq!(Estimate::of([2.0].into_iter()).margin, None);
    }

    #[test]
    fn a_ratio_survives_replications_that_reveal_nothing() {
        // The residuals are 10 and -10, whose standard error is 10.
        let estimate = Estimate::of_ratio([(10.0, 0.0), (10.0, 2.0)].into_iter()).unwrap();
        assert_eq!(estimate.mean, 10.0);
        assert!((estimate.margin.unwrap() - 19.599_640).abs() < 1e-6);
        assert_eq!(Estimate::of_ratio([(10.0, 0.0)].into_iter()), None);
    }
}
