// Package relay joins a crowd of child processes to the broker in their parent.
//
// A broker writes each message out as soon as it has it, and so wakes a child
// once for each of its neighbours. Where many children share a core, waking one
// costs more than its round. The relay holds the broker's writes back for as long
// as children keep speaking, and then hands each child all of its own at once.
// It passes bytes on unread, and needs Linux.
package relay
