package fakedynamo

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

func TestUnitsFollowTheSizesOfItems(t *testing.T) {
	word := func(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }
	at := func(sort string) Item { return Item{"pk": word("p"), "sk": word(sort)} }
	put := func(sort string, size int) *dynamodb.PutItemInput {
		item := at(sort)
		item["d"] = word(strings.Repeat("x", size-sizeOf(item)-len("d")))
		return &dynamodb.PutItemInput{Item: item}
	}
	query := &dynamodb.QueryInput{
		KeyConditionExpression: aws.String("#pk = :pk"), ProjectionExpression: aws.String("#pk"),
		ExpressionAttributeNames: map[string]string{"#pk": "pk"}, ExpressionAttributeValues: Item{":pk": word("p")},
	}
	batch := &dynamodb.BatchGetItemInput{RequestItems: map[string]types.KeysAndAttributes{"t": {Keys: []Item{at("a"), at("b"), at("c")}}}}
	var table Table
	for _, step := range []struct {
		rule  string
		input any
		want  Units
	}{
		{"a write of 1 KB", put("a", 1024), Units{Writes: 1}},
		{"a write is rounded up", put("b", 4097), Units{Writes: 5}},
		{"a query adds up whole items, whatever it projects", query, Units{Reads: 2}},
		{"a batch rounds up each item, there or not", batch, Units{Reads: 4}},
		{"a replacement costs the larger of the two", put("b", 2048), Units{Writes: 5}},
		{"a deletion costs what it removes", &dynamodb.DeleteItemInput{Key: at("b")}, Units{Writes: 2}},
	} {
		_, err := table.Answer("", step.input)
		if got := table.TakeUnits(); got != step.want || err != nil {
			t.Errorf("%s: %+v, with error %v", step.rule, got, err)
		}
	}
	if size := table.StoredBytes(); size != 1124 {
		t.Errorf("%d bytes are stored", size)
	}
}
