package proto

import protobuf "google.golang.org/protobuf/proto"

func marshal(m protobuf.Message) []byte {
	data, err := protobuf.Marshal(m)
	if err != nil {
		panic(err) // only text that is not UTF-8 fails, so whatever may be such goes as bytes
	}
	return data
}

// each converts a list. An empty one becomes nil.
func each[From, To any](list []From, convert func(From) To) []To {
	if len(list) == 0 {
		return nil
	}
	converted := make([]To, len(list))
	for i, v := range list {
		converted[i] = convert(v)
	}
	return converted
}

func int64s(list []int) []int64   { return each(list, func(v int) int64 { return int64(v) }) }
func ints(list []int64) []int     { return each(list, func(v int64) int { return int(v) }) }
func bytesOf(text string) []byte  { return []byte(text) }
func stringOf(text []byte) string { return string(text) }
