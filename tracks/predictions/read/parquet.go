package read

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
)

const batchRows = 4096

// isParquet tells the magic from an id that begins like it by the byte after, which is never printable.
func isParquet(head []byte) bool {
	return begins(head, parquetMagic) && len(head) > len(parquetMagic) && head[len(parquetMagic)] < ' ' && head[len(parquetMagic)] != '\t'
}

// A picker chooses two of a table's columns, given their names and those that pandas marks as its index.
type picker func(names []string, index []any) (id, value int, err error)

func pickLabelColumns(names []string, _ []any) (id, label int, err error) {
	var found [2]int
	for i, name := range []string{"id", "label"} {
		found[i] = slices.IndexFunc(names, named(name))
		if found[i] < 0 || slices.ContainsFunc(names[found[i]+1:], named(name)) {
			return 0, 0, fmt.Errorf("it needs exactly one column named %s", name)
		}
	}
	return found[0], found[1], nil
}

func pickPredictionColumns(names []string, index []any) (id, value int, err error) {
	for i, name := range names {
		if slices.Contains(index, any(name)) && !strings.EqualFold(name, "id") {
			names[i] = ""
		}
	}
	return pickColumns(names)
}

// boundedMemory stops the library from unpacking more than a file may hold.
type boundedMemory struct{ memory.Allocator }

func (m boundedMemory) Allocate(size int) []byte { return m.Reallocate(size, nil) }

func (m boundedMemory) Reallocate(size int, old []byte) []byte {
	if size > maxFileBytes {
		panic(errTooLarge)
	}
	return m.Allocator.Reallocate(size, old)
}

// readParquet visits the rows, from 1, of two columns, however large the others are. A null is "".
func readParquet(source parquet.ReaderAtSeeker, pick picker, visit func(row int, id, value string) error) (err error) {
	defer func() {
		if cause := recover(); cause == any(errTooLarge) {
			err = errTooLarge
		} else if cause != nil { // the library panics on some damage
			err = fmt.Errorf("the Parquet is damaged: %v", cause)
		}
	}()
	columns, err := openColumns(source, pick)
	if err != nil {
		return err
	}
	var cells [2][]string
	for row, size := 0, 0; ; {
		for i, column := range columns {
			if cells[i], err = appendBatch(cells[i][:0], column); err != nil {
				return fmt.Errorf("the Parquet is damaged: %w", err)
			}
		}
		if len(cells[0]) != len(cells[1]) {
			return errors.New("the Parquet is damaged: its columns differ in length")
		} else if len(cells[0]) == 0 {
			return nil
		}
		for i, id := range cells[0] {
			row++
			if size += len(id) + len(cells[1][i]); size > maxFileBytes || row > maxRows {
				return errTooLarge
			}
			if err := visit(row, id, cells[1][i]); err != nil {
				return err
			}
		}
	}
}

func appendBatch(cells []string, column *pqarrow.ColumnReader) ([]string, error) {
	batch, err := column.NextBatch(batchRows)
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	for _, chunk := range batch.Chunks() {
		for i := range chunk.Len() {
			cell := ""
			if chunk.IsValid(i) {
				cell = strings.Clone(strings.TrimSpace(chunk.ValueStr(i)))
			}
			cells = append(cells, cell)
		}
	}
	return cells, nil
}

// openColumns avoids the library's record reader, whose goroutines would panic out of our reach.
func openColumns(source parquet.ReaderAtSeeker, pick picker) (columns [2]*pqarrow.ColumnReader, err error) {
	mem := boundedMemory{memory.NewGoAllocator()}
	table, err := file.NewParquetReader(source, file.WithReadProps(parquet.NewReaderProperties(mem)))
	if err != nil {
		return columns, fmt.Errorf("the Parquet is damaged: %w", err)
	} else if table.NumRows() > maxRows {
		return columns, fmt.Errorf("it is past the limit of %d rows", maxRows)
	}
	reader, err := pqarrow.NewFileReader(table, pqarrow.ArrowReadProperties{BatchSize: batchRows}, mem)
	if err != nil {
		return columns, err
	}
	var names []string
	for _, field := range reader.Manifest.Fields {
		names = append(names, strings.TrimSpace(field.Field.Name))
	}
	id, value, err := pick(names, pandasIndex(table))
	if err != nil {
		return columns, err
	}
	for i, at := range []int{id, value} {
		if err := checkColumn(table, reader.Manifest.Fields[at]); err != nil {
			return columns, err
		}
		if columns[i], err = reader.GetColumn(context.Background(), at); err != nil {
			return columns, err
		}
	}
	return columns, nil
}

func pandasIndex(table *file.Reader) []any {
	var pandas struct {
		Index []any `json:"index_columns"`
	}
	if text := table.MetaData().KeyValueMetadata().FindValue("pandas"); text != nil {
		_ = json.Unmarshal([]byte(*text), &pandas) // without it, columns go by their names alone
	}
	return pandas.Index
}

func checkColumn(table *file.Reader, field pqarrow.SchemaField) error {
	if len(field.Children) > 0 {
		return fmt.Errorf("the column %.30q must have one value in each row, not a list or a record", field.Field.Name)
	}
	for group := range table.NumRowGroups() {
		chunk, err := table.MetaData().RowGroup(group).ColumnChunk(field.ColIndex)
		if err != nil {
			return err
		} else if max(chunk.TotalCompressedSize(), chunk.TotalUncompressedSize()) > maxFileBytes {
			return errTooLarge
		}
	}
	return nil
}
