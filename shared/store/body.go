package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

func zipJSON[T any](value T) ([]byte, error) {
	return zip(func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

func zipText(text string) ([]byte, error) {
	return zip(func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func zip(write func(io.Writer) error) ([]byte, error) {
	var body bytes.Buffer
	zipper := gzip.NewWriter(&body)
	err := errors.Join(write(zipper), zipper.Close())
	return body.Bytes(), err
}

func unzipJSON[T any](body []byte, into *T) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return json.NewDecoder(unzipped).Decode(into)
}

// splitBody gives items that fit the table, and whose sort keys are the name and a number.
func splitBody(partition, name string, body []byte) (parts []item) {
	for chunk := range slices.Chunk(body, maxData) {
		parts = append(parts, newItem(partition, fmt.Sprintf("%s%04d", name, len(parts)), &types.AttributeValueMemberB{Value: chunk}))
	}
	return parts
}

func (s *Audit) parts(ctx context.Context, partition, name string) ([]item, error) {
	query := narrowed(partitionQuery(s.table, partition), "begins_with(#sk, :sk)", name)
	return queryAll(ctx, s.client, query, func(part item) (item, error) { return part, checkFormat(part) })
}

func joinParts(parts []item) (body []byte) {
	for _, part := range parts {
		if chunk, is := part[dataAttr].(*types.AttributeValueMemberB); is {
			body = append(body, chunk.Value...)
		}
	}
	return body
}
