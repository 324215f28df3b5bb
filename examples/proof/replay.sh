#!/bin/sh
# A recording in a model's seat. It only tells a request for rulings from one for a review.
here=$(dirname "$0")
case $(cat) in
  *'"rulings"'*) cat "$here/reading.json" ;;
  *) cat "$here/reply.json" ;;
esac
