"""The plots in the tabs under the pad."""
