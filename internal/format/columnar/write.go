// Package columnar writes rows as Parquet through Arrow, and reads a column back.
package columnar

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
)

// codec cannot expand its input more than about twentyfold, which bounds what a
// hostile page costs to read.
var codec = compress.Codecs.Snappy

// groupBytes is roughly how much a Writer holds before it writes a row group.
const groupBytes = 8 << 20

// allocator is replaced by a test that looks for leaks.
var allocator = memory.DefaultAllocator

// Column is a name and the Go type of its cells. Every column allows nulls.
type Column struct {
	Name string
	Type reflect.Type
}

// Of returns a column whose cells have the type T.
func Of[T any](name string) Column { return Column{name, reflect.TypeFor[T]()} }

// Holds reports whether a column can have cells of this type: a boolean, number,
// string or time, or a pointer to, slice of or string-keyed map of such a type.
func Holds(t reflect.Type) bool { return arrowType(t) != nil }

func arrowType(t reflect.Type) arrow.DataType {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return arrow.FixedWidthTypes.Timestamp_us
	case t.Kind() == reflect.Bool:
		return arrow.FixedWidthTypes.Boolean
	case t.Kind() == reflect.String:
		return arrow.BinaryTypes.String
	case t.Kind() == reflect.Uint64 || t.Kind() == reflect.Uint:
		return arrow.PrimitiveTypes.Uint64
	case zero.CanInt() || zero.CanUint():
		return arrow.PrimitiveTypes.Int64
	case zero.CanFloat():
		return arrow.PrimitiveTypes.Float64
	case t.Kind() == reflect.Pointer:
		return arrowType(t.Elem())
	case t.Name() != "": // such as net.IP, which is no list of numbers to its reader
		return nil
	case t.Kind() == reflect.Slice && Holds(t.Elem()):
		return arrow.ListOf(arrowType(t.Elem()))
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String && Holds(t.Elem()):
		return arrow.MapOf(arrow.BinaryTypes.String, arrowType(t.Elem()))
	}
	return nil
}

// Writer writes one Parquet file, a row group at a time.
type Writer struct {
	// out's errors stick. Arrow drops some of them, and would close a file.
	out     *bufio.Writer
	file    *pqarrow.FileWriter
	rows    *array.RecordBuilder
	pending int
}

// Write writes a file of the rows that fill adds. Each column's type must be one that it Holds.
func Write(to io.Writer, columns []Column, fill func(*Writer) error) (err error) {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: column.Name, Type: arrowType(column.Type), Nullable: true}
	}
	schema := arrow.NewSchema(fields, nil)
	w := &Writer{out: bufio.NewWriter(struct{ io.Writer }{to}), rows: array.NewRecordBuilder(allocator, schema)}
	defer w.rows.Release()
	defer func() {
		if cause := recover(); cause != nil { // as Arrow does on some failed writes
			err = fmt.Errorf("write Parquet: %v", cause)
		}
		err = cmp.Or(w.out.Flush(), err)
	}()
	properties := parquet.NewWriterProperties(parquet.WithCompression(codec),
		parquet.WithDictionaryFor("body", false), parquet.WithStatsFor("body", false))
	if w.file, err = pqarrow.NewFileWriter(schema, w.out, properties, pqarrow.DefaultWriterProps()); err != nil {
		return err
	}
	if err := fill(w); err != nil {
		return err
	}
	return cmp.Or(w.writeGroup(), w.file.Close())
}

// Add appends a row, whose cells are nil or have their columns' types.
func (w *Writer) Add(cells ...any) error {
	for i, builder := range w.rows.Fields() {
		w.append(builder, reflect.ValueOf(cells[i]))
	}
	if w.pending < groupBytes {
		return nil
	}
	return w.writeGroup()
}

func (w *Writer) append(builder array.Builder, cell reflect.Value) {
	w.pending += 8
	for cell.Kind() == reflect.Pointer {
		cell = cell.Elem()
	}
	if !cell.IsValid() {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(cell.Interface().(time.Time).UnixMicro()))
	case *array.BooleanBuilder:
		b.Append(cell.Bool())
	case *array.StringBuilder:
		w.pending += cell.Len()
		b.Append(strings.ToValidUTF8(cell.String(), "\uFFFD"))
	case *array.Uint64Builder:
		b.Append(cell.Uint())
	case *array.Int64Builder:
		b.Append(cell.Convert(reflect.TypeFor[int64]()).Int())
	case *array.Float64Builder:
		b.Append(cell.Float())
	case *array.ListBuilder:
		b.Append(true)
		for i := range cell.Len() {
			w.append(b.ValueBuilder(), cell.Index(i))
		}
	case *array.MapBuilder:
		b.Append(true)
		keys := cell.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			w.append(b.KeyBuilder(), key)
			w.append(b.ItemBuilder(), cell.MapIndex(key))
		}
	}
}

func (w *Writer) writeGroup() error {
	if w.pending == 0 {
		return nil
	}
	record := w.rows.NewRecord()
	defer record.Release()
	w.pending = 0
	return cmp.Or(w.file.Write(record), w.out.Flush())
}

// OrNull makes a cell that is null in place of the zero value.
func OrNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}
