package read

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
)

// readParquet reads only the two columns, however large the others are.
func (r *labelReader) readParquet(path string, source *os.File) (err error) {
	r.place = func(row int) string { return fmt.Sprintf("%s, row %d", path, row) }
	defer func() {
		if cause := recover(); cause != nil { // the library panics on some damage
			err = fmt.Errorf("it is damaged: %v", cause)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	records, err := openColumns(source, "id", "label")
	if err != nil {
		return err
	}
	defer records.Release()
	position := 0
	for records.Next() {
		ids, labels := records.Record().Column(0), records.Record().Column(1)
		for i := range ids.Len() {
			position++
			if err := r.add(position, strings.TrimSpace(ids.ValueStr(i)), strings.TrimSpace(labels.ValueStr(i))); err != nil {
				return err
			}
		}
	}
	if err := records.Err(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func openColumns(source *os.File, names ...string) (pqarrow.RecordReader, error) {
	parquet, err := file.NewParquetReader(source)
	if err != nil {
		return nil, err
	}
	schema := parquet.MetaData().Schema
	var columns []int
	for n, name := range names {
		for i := range schema.NumColumns() {
			if strings.EqualFold(strings.TrimSpace(schema.Column(i).Path()), name) {
				columns = append(columns, i)
			}
		}
		if len(columns) != n+1 {
			return nil, fmt.Errorf("it needs exactly one column named %s", name)
		}
	}
	reader, err := pqarrow.NewFileReader(parquet, pqarrow.ArrowReadProperties{BatchSize: 1 << 16}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	return reader.GetRecordReader(context.Background(), columns, nil)
}
