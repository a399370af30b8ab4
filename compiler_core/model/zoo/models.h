#pragma once

#include "compiler_core/model/zoo/builder.h"
#include "compiler_core/model/zoo/spec.h"

// Each adds one whole model to the builder. zoo.cpp lists their parameters.
namespace perfdiff::model::zoo {

void build_resnet18(Builder& builder, const Arguments& arguments);
void build_resnet50(Builder& builder, const Arguments& arguments);
void build_vgg16(Builder& builder, const Arguments& arguments);
void build_mobilenet_v2(Builder& builder, const Arguments& arguments);
void build_efficientnet_b0(Builder& builder, const Arguments& arguments);
void build_efficientnet_b4(Builder& builder, const Arguments& arguments);
void build_yolov3(Builder& builder, const Arguments& arguments);
void build_bert_tiny(Builder& builder, const Arguments& arguments);

void build_conv2d(Builder& builder, const Arguments& arguments);
void build_depthwise(Builder& builder, const Arguments& arguments);
void build_dense(Builder& builder, const Arguments& arguments);
void build_matmul(Builder& builder, const Arguments& arguments);
void build_pool(Builder& builder, const Arguments& arguments);
void build_softmax(Builder& builder, const Arguments& arguments);
void build_layer_norm(Builder& builder, const Arguments& arguments);

}  // namespace perfdiff::model::zoo
