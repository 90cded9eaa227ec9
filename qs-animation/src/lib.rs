//! Samples entity animation and sends only what a client cannot predict.
