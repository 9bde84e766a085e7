package proto

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"

	"github.com/psimesh/psimesh/proto/plan"
)

// filled returns a T in which every field, however deep, has a value of its own.
func filled[T any]() (value T) {
	count := 0
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		count++
		switch v.Kind() {
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			fill(v.Index(0))
			fill(v.Index(1))
		case reflect.Map:
			key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(key)
			fill(element)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(key, element)
		case reflect.Bool:
			v.SetBool(true)
		case reflect.String:
			v.SetString(string(rune('a' + count%26)))
		default:
			v.Set(reflect.ValueOf(1 + count%250).Convert(v.Type()))
		}
	}
	fill(reflect.ValueOf(&value).Elem())
	return value
}

func keepsEveryField[T any](t *testing.T, encode func(T) []byte, decode func([]byte) (T, error)) {
	t.Helper()
	sent := filled[T]()
	if got, err := decode(encode(sent)); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("%T: the schema lacks a field; sent\n%+v\nand read, with error %v,\n%+v", sent, sent, err, got)
	}
}

func stored[T any](decode func(Record) (T, error)) func([]byte) (T, error) {
	return func(data []byte) (T, error) { return decode(Record{Format, data}) }
}

func TestTheSchemaHasEveryField(t *testing.T) {
	keepsEveryField(t, EncodeOrder, DecodeOrder)
	keepsEveryField(t, EncodeReport, DecodeReport)
	keepsEveryField(t, EncodeWants, DecodeWants)
	keepsEveryField[*plan.Run](t, EncodePlan, stored(DecodePlan))
	keepsEveryField(t, EncodeSegment, stored(DecodeSegment))
	keepsEveryField(t, EncodeRepair, stored(DecodeRepair))
	keepsEveryField(t, EncodeCheckpoint, stored(DecodeCheckpoint))
}

func TestARecordWithAnyByteChangedOrCutIsDamaged(t *testing.T) {
	var file bytes.Buffer
	if err := WriteRecord(&file, []byte("some data")); err != nil {
		t.Fatal(err)
	}
	whole := file.Bytes()
	if r, err := ReadRecord(bytes.NewReader(whole)); err != nil || r.Format != Format || string(r.Data) != "some data" {
		t.Fatalf("read %+v, with error %v", r, err)
	}
	for i := range whole {
		changed := bytes.Clone(whole)
		changed[i] ^= 0x40
		if _, err := ReadRecord(bytes.NewReader(changed)); !errors.Is(err, ErrDamaged) {
			t.Errorf("with byte %d changed: %v", i, err)
		}
		want := ErrDamaged
		if i == 0 {
			want = io.EOF
		}
		if _, err := ReadRecord(bytes.NewReader(whole[:i])); !errors.Is(err, want) {
			t.Errorf("cut to %d bytes: %v", i, err)
		}
	}
}

func TestASegmentOfNothingIsARecordAndZerosAreNot(t *testing.T) {
	var file bytes.Buffer
	if err := WriteRecord(&file, EncodeSegment(Segment{})); err != nil {
		t.Fatal(err)
	}
	file.Write(make([]byte, RecordHeaderSize))
	if _, err := ReadRecord(&file); err != nil {
		t.Errorf("the empty segment: %v", err)
	}
	if _, err := ReadRecord(&file); !errors.Is(err, ErrDamaged) {
		t.Errorf("the zeros: %v", err)
	}
}
