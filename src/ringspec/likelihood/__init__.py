"""The time-domain likelihood: detectors, segments, Toeplitz algebra and amplitude priors."""
