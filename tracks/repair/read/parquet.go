package read

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
)

var errTooMuchText = fmt.Errorf("its instances are %w", past(maxTextBytes>>20, "MiB"))

// eachParquetRow visits each row as a JSON object, of the columns that an instance has.
func eachParquetRow(path string, visit func(source, key string, text []byte)) (err error) {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	defer func() {
		if cause := recover(); cause != nil { // as Arrow does on some damage
			err = fmt.Errorf("it is damaged: %v", cause)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	rows, err := openInstanceColumns(source)
	if err != nil {
		return err
	}
	defer rows.Release()
	for number, size := 1, 0; rows.Next(); number++ {
		row := map[string]any{}
		for i, column := range rows.Record().Columns() {
			row[rows.Record().ColumnName(i)] = column.GetOneForMarshal(0)
		}
		text, err := json.Marshal(row)
		if err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
		if size += len(text); size > maxTextBytes {
			return errTooMuchText
		}
		visit(fmt.Sprintf("%s, row %d", path, number), "", text)
	}
	if err := rows.Err(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// openInstanceColumns reads one row at a time, as a batch could repeat a dictionary's longest entry.
func openInstanceColumns(source *os.File) (pqarrow.RecordReader, error) {
	parquet, err := file.NewParquetReader(source)
	if err != nil {
		return nil, fmt.Errorf("it is not a Parquet file: %w", err)
	}
	if parquet.NumRows() > maxRecords {
		return nil, fmt.Errorf("it is %w", past(maxRecords, "records"))
	}
	var columns []int
	var size, values int64
	for i := range parquet.MetaData().Schema.NumColumns() {
		name := parquet.MetaData().Schema.Column(i).ColumnPath()[0]
		if !slices.Contains(instanceKeys, strings.ToLower(strings.TrimSpace(name))) {
			continue
		}
		columns = append(columns, i)
		for group := range parquet.NumRowGroups() {
			chunk, err := parquet.MetaData().RowGroup(group).ColumnChunk(i)
			if err != nil {
				return nil, err
			}
			size, values = size+chunk.TotalUncompressedSize(), values+chunk.NumValues()
		}
	}
	switch {
	case len(columns) == 0:
		return nil, errors.New("it has no column instance_id")
	case size > maxTextBytes:
		return nil, errTooMuchText
	case values > maxValues:
		return nil, fmt.Errorf("it is %w", past(maxValues, "values"))
	}
	reader, err := pqarrow.NewFileReader(parquet, pqarrow.ArrowReadProperties{BatchSize: 1}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	return reader.GetRecordReader(context.Background(), columns, nil)
}
