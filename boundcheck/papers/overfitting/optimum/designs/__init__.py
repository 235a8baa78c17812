"""The method by types: points that were asked the same labels are interchangeable, so only count them."""
