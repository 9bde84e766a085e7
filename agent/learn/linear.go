package learn

// Linear is a Strategy whose learners send to all alike, and see their neighbours only
// through [Inbox.Mix]. It takes the key exchanges, and can run on a sequence of graphs.
type Linear interface {
	Linear()
}
